! Other threads may change a dummy argument while its procedure waits for them.
! with: expect.f90 waiting.f90
module procedures
  use omp_lib
  use waiting
  implicit none
contains
  subroutine add_twice(total, again)
    !$omp declare target
    integer, intent(inout) :: total
    logical, intent(in) :: again
    !$omp critical
    total = total + 1
    !$omp end critical
    if (.not. again) return
    !$omp critical
    total = total + 1
    !$omp end critical
  end subroutine

  ! Each thread in turn adds 1 to the cell, and all of them check it.
  subroutine take_turns(cell, wrong)
    !$omp declare target
    integer, intent(inout) :: cell
    integer, intent(out) :: wrong
    integer :: turn, first
    first = cell
    wrong = 0
    do turn = 0, omp_get_num_threads() - 1
      call wait_for_all()
      if (turn == omp_get_thread_num()) cell = cell + 1
      call wait_for_all()
      if (cell /= first + turn + 1) wrong = 1
    end do
  end subroutine

  subroutine swap_ends(cells, seen)
    !$omp declare target
    integer, intent(inout) :: cells(2)
    integer, intent(out) :: seen
    integer :: i
    seen = cells(1)
    !$omp barrier
    !$omp do
    do i = 1, 2
      if (i == 2) cells(1) = cells(2)
    end do
    seen = cells(1) - seen
  end subroutine
end module

program main
  use expectations
  use procedures
  implicit none
  integer :: on_device, total, cell, cells(2), wrong, own, i
  do on_device = 0, 1
    total = 0
    cell = 0
    cells = [1, 5]
    wrong = 0
    !$omp target map(total, cell, cells, wrong) if(on_device == 1)
    !$omp parallel num_threads(4) private(own) reduction(+: wrong)
    !$omp do
    do i = 1, 300
      call add_twice(total, mod(i, 2) == 0)
    end do
    call take_turns(cell, own)
    wrong = wrong + own
    call swap_ends(cells, own)
    if (own /= 4) wrong = wrong + 1
    !$omp end parallel
    !$omp end target
    call expect(total == 450, 'critical')
    call expect(wrong == 0, 'barriers')
  end do
  call task_outlives_call()
  call finish()
contains
  subroutine task_outlives_call()
    integer :: later, before
    integer(omp_event_handle_kind) :: event
    later = 0
    call set_later(later, event)
    before = later
    call omp_fulfill_event(event)
    !$omp taskwait
    call expect(before == 0 .and. later == 7, 'a task that outlives the call')
  end subroutine
end program
