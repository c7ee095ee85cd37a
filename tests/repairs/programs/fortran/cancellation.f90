! With cancellation off, as it is by default, `cancel` does nothing.
! with: expect.f90
program main
  use expectations
  implicit none
  integer :: runs, i
  runs = 0
  !$omp target map(runs)
  !$omp parallel num_threads(2) reduction(+: runs)
  !$omp do
  do i = 1, 10
    !$omp cancel do if(i == 2)
    !$omp cancellation point do
    runs = runs + 1
  end do
  !$omp sections
  !$omp cancel sections
  runs = runs + 100
  !$omp end sections
  !$omp cancel parallel
  !$omp masked
  runs = runs + 1000
  !$omp end masked
  !$omp end parallel
  !$omp end target
  call expect(runs == 1110, 'the count')
  call finish()
end program
