! A component is absent although it lies between two that are present, and a callee uses it.
! with: records.f90
! levels: -O2
! on: cpu
! stops: the region uses 'x%n', which is not on the device
program main
  use records
  implicit none
  type(record) :: x
  real :: r
  call fill(x)
  r = 0
  !$omp target enter data map(to: x%values, x%other)
  !$omp target map(r)
  r = own_count(x)
  !$omp end target
contains
  integer function own_count(y)
    !$omp declare target
    type(record) :: y
    own_count = y%n
  end function
end program
