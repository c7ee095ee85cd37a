! A region that uses a component which is absent, while another is present, stops.
! with: records.f90
! levels: -O2
! on: cpu sm_90
! stops: the region uses 'x%other', which is not on the device
program main
  use records
  implicit none
  type(record) :: x
  real :: r
  call fill(x)
  r = 0
  !$omp target enter data map(to: x%values)
  !$omp target map(r)
  r = x%values(1) + x%other(1)
  !$omp end target
end program
