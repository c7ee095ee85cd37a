! Whatever waits for a task with `detach` also waits for its event.
! with: expect.f90
! flags: -fopenmp-version=52
module work
  use expectations
  use omp_lib
  implicit none
contains
  subroutine by_a_later_task()
    integer :: steps, order, digit
    integer(omp_event_handle_kind) :: event
    steps = 0
    !$omp target map(steps, order, event, digit)
    !$omp task detach(event) depend(out: order) shared(steps)
    !$omp end task
    digit = 3
    !$omp task depend(in: order) shared(steps) firstprivate(digit)
    steps = steps * 10 + digit
    !$omp end task
    digit = 0
    steps = steps * 10 + 1
    !$omp task shared(steps)
    steps = steps * 10 + 2
    call omp_fulfill_event(event)
    !$omp end task
    !$omp taskwait
    !$omp end target
    call expect(steps == 123, 'by a later task')
  end subroutine

  ! The variable is shared, and the second task overwrites it before the first has run.
  subroutine by_the_task_itself()
    integer :: count, order
    integer(omp_event_handle_kind) :: event, gate
    count = 0
    !$omp target parallel num_threads(1) map(count, order, event, gate)
    !$omp task detach(gate) depend(out: order)
    !$omp end task
    !$omp task detach(event) depend(in: order)
    count = count + 1
    call omp_fulfill_event(event)
    !$omp end task
    !$omp task detach(event)
    count = count + 1
    call omp_fulfill_event(event)
    !$omp end task
    call omp_fulfill_event(gate)
    !$omp end target parallel
    call expect(count == 2, 'by the task itself')
  end subroutine

  subroutine fulfil(slot, is_fulfilled)
    !$omp declare target
    integer(omp_event_handle_kind) :: slot, event
    integer :: is_fulfilled, polls
    event = 0
    polls = 0
    do while (event == 0 .or. polls < 20)
      !$omp atomic read seq_cst
      event = slot
      polls = polls + 1
    end do
    is_fulfilled = 1
    call omp_fulfill_event(event)
  end subroutine

  subroutine detach_task(slot)
    !$omp declare target
    integer(omp_event_handle_kind) :: slot, event
    !$omp task detach(event) shared(slot)
    !$omp atomic write seq_cst
    slot = event
    !$omp end task
  end subroutine

  subroutine by_another_thread()
    integer(omp_event_handle_kind) :: slots(3)
    integer :: is_fulfilled(3), seen(3), i, k
    slots = 0
    is_fulfilled = 0
    !$omp target parallel num_threads(2) map(slots, is_fulfilled, seen)
    if (omp_get_thread_num() == 0) then
      call detach_task(slots(1))
      !$omp taskwait
      seen(1) = is_fulfilled(1)
      !$omp taskloop shared(slots)
      do k = 2, 2
        call detach_task(slots(k))
      end do
      seen(2) = is_fulfilled(2)
      call detach_task(slots(3))
    else
      call fulfil(slots(1), is_fulfilled(1))
      call fulfil(slots(2), is_fulfilled(2))
    end if
    !$omp do schedule(static)
    do i = 1, 2
      if (i == 2) call fulfil(slots(3), is_fulfilled(3))
    end do
    if (omp_get_thread_num() == 0) seen(3) = is_fulfilled(3)
    !$omp end target parallel
    call expect(all(seen == 1), 'by another thread')
  end subroutine
end module

program main
  use work
  call by_a_later_task()
  call by_the_task_itself()
  call by_another_thread()
  call finish()
end program
