! Threads that make tasks at the same time each get their own dependences.
! on: cpu
module work
  implicit none
  integer, parameter :: rounds = 20000
contains
  subroutine on_device(wrong)
    integer :: wrong, own, i, k
    !$omp target parallel do num_threads(4) private(own) reduction(+: wrong)
    do i = 1, rounds
      own = 0
      do k = 1, 2
        !$omp task shared(own) depend(inout: own)
        own = own + 1
        !$omp end task
        !$omp task shared(own) depend(inout: own)
        own = own * 10
        !$omp end task
      end do
      !$omp taskwait
      if (own /= 110) wrong = wrong + 1
    end do
  end subroutine

  subroutine on_host(wrong)
    integer :: wrong, own, i
    !$omp parallel do num_threads(4) private(own) reduction(+: wrong)
    do i = 1, rounds
      own = 0
      !$omp task shared(own) depend(inout: own)
      own = own + 1
      !$omp end task
      !$omp task shared(own) depend(inout: own)
      own = own * 10
      !$omp end task
      !$omp taskwait
      if (own /= 10) wrong = wrong + 1
    end do
  end subroutine
end module

program main
  use work
  integer :: wrong = 0
  call on_device(wrong)
  if (wrong /= 0) error stop 'in a target region'
  call on_host(wrong)
  if (wrong /= 0) error stop 'on the host'
end program
