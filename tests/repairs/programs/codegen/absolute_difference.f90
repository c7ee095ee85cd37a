! The absolute value of a difference that all threads share, which AMD's back end starts in scalar
! registers and has to move.
program main
  integer :: value, found(2)
  value = -250
  !$omp target teams num_teams(1) thread_limit(32) map(value, found)
  !$omp parallel
  !$omp atomic write
  found(1) = 1
  !$omp end parallel
  found(2) = abs(mod(value, 101))
  !$omp end target teams
  if (any(found /= [1, 48])) error stop 'wrong'
end program
