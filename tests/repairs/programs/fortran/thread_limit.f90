! A thread_limit that is not a constant holds in the older versions of OpenMP too.
! flags: -fopenmp-version=50
program main
  use omp_lib
  implicit none
  integer :: limits(2), threads(64), i, which
  limits = [7, 1]
  which = 2 + command_argument_count()
  !$omp target teams distribute parallel do num_teams(1) thread_limit(limits(which)) map(from: threads)
  do i = 1, 64
    threads(i) = omp_get_num_threads()
  end do
  if (maxval(threads) /= 1) error stop 'too many threads'
end program
