! While only some components of a variable are on the device, a region can use those.
! with: expect.f90 records.f90
program main
  use expectations
  use records
  implicit none
  type(record) :: x
  real :: r
  logical :: never
  call fill(x)
  never = command_argument_count() > 0
  !$omp target enter data map(to: x%values, x%inner%k, x%fixed(2:3))
  !$omp target map(r)
  r = x%values(2) + x%inner%k + x%fixed(3)
  if (never) r = x%n + x%other(1)
  !$omp end target
  call expect(r == 19, 'absent components that are named but not used')
  !$omp target exit data map(release: x%values, x%inner%k, x%fixed(2:3))

  !$omp target data map(to: x%values)
  !$omp target map(r) map(x%values)
  r = first_value(x)
  !$omp end target
  !$omp end target data
  call expect(r == 1, 'the variable as an argument')

  !$omp target data map(alloc: x) map(to: x%values, x%other)
  !$omp target update to(x%n)
  !$omp target map(r)
  r = x%values(1) + x%n
  !$omp end target
  !$omp end target data
  call expect(r == 8, 'a variable that is mapped with its components')
  call finish()
end program
