! The kernel itself stops at the use of an absent component that depends on a condition.
! with: records.f90
! levels: -O2
! stops: the region uses 'x%inner%k', which is not on the device
program main
  use records
  implicit none
  type(record) :: x
  real :: r
  call fill(x)
  r = 0
  !$omp target enter data map(to: x%values)
  !$omp target map(r)
  if (x%values(1) > 0) r = x%inner%k
  !$omp end target
end program
