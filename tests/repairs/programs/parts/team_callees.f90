! The procedures that called_from_teams.f90 calls.
module team_callees
  implicit none
contains
  subroutine add_six(counter, in_parallel)
    !$omp declare target
    integer, intent(inout) :: counter
    logical, intent(in) :: in_parallel
    integer :: i
    !$omp parallel if(in_parallel)
    !$omp parallel do num_threads(2)
    do i = 1, 4
      !$omp atomic
      counter = counter + 1
    end do
    !$omp end parallel
    !$omp task shared(counter) untied
    !$omp atomic
    counter = counter + 1
    !$omp end task
    !$omp task shared(counter) depend(out: counter)
    !$omp atomic
    counter = counter + 1
    !$omp end task
    !$omp taskwait
  end subroutine
end module
