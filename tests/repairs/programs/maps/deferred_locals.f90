! A deferred region outlives the procedure that starts it, and leaves its stack alone.
module steps
  implicit none
contains
  subroutine fill(a, n)
    integer :: n, a(n), scratch(300), i
    !$omp target teams distribute parallel do private(scratch) nowait depend(inout: a)
    do i = 1, n
      scratch = i
      a(i) = a(i) + scratch(i)
    end do
  end subroutine

  subroutine double(a)
    integer :: a(:), i
    !$omp target teams distribute parallel do nowait depend(inout: a(1))
    do i = 1, size(a)
      a(i) = 2 * a(i)
    end do
  end subroutine

  subroutine use_stack(mark)
    integer, value :: mark
    integer, volatile :: canary(2000)
    integer :: i, round
    do round = 1, 200
      canary = mark + round
      do i = 1, size(canary)
        if (canary(i) /= mark + round) error stop 'the stack has changed'
      end do
    end do
  end subroutine
end module

program main
  use steps
  integer :: a(8), round
  do round = 1, 20
    a = 0
    call fill(a, 8)
    call use_stack(round)
    !$omp taskwait
    call double(a)
    call use_stack(round)
    !$omp taskwait
    if (sum(a) /= 72) error stop 'wrong sum'
  end do
end program
