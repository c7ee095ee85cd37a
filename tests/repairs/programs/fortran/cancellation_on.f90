! With cancellation on, `cancel` ends each kind of construct on the CPU device. Several of these
! would never end otherwise.
! on: cpu
! with: expect.f90
! env: OMP_CANCELLATION=true OMP_NUM_THREADS=6
module cancelled
  use expectations
  use omp_lib
  implicit none
contains
  subroutine loops()
    integer(8) :: i, last
    integer :: after, runs, round
    last = 2_8**60
    after = 0
    runs = 0
    !$omp target parallel map(after, runs)
    !$omp do
    do i = 1, last
      if (i == 5) then
        !$omp cancel do
        after = 1000
      end if
      !$omp cancellation point do
    end do
    do round = 1, 10
      !$omp do schedule(dynamic)
      do i = 1, 100
        !$omp cancel do
        after = 1000
      end do
    end do
    !$omp do schedule(dynamic) reduction(+: runs)
    do i = 1, 100
      !$omp cancel do if(last < 0)
      runs = runs + 1
    end do
    !$omp atomic
    after = after + 1
    !$omp end target parallel
    call expect(after == 6, 'all threads go on after a cancelled loop')
    call expect(runs == 100, 'a later loop is whole')

    runs = 0
    !$omp target parallel do map(runs) num_threads(2)
    do i = 1, 20
      if (i == 4) then
        !$omp cancel do
      end if
      !$omp atomic
      runs = runs + 1
    end do
    call expect(runs == 13, 'a thread that meets no cancellation point does its share')
  end subroutine

  subroutine sections()
    integer :: runs
    runs = 0
    !$omp target parallel map(runs) num_threads(1)
    !$omp sections
    runs = runs + 1
    !$omp cancel sections
    runs = runs + 10
    !$omp section
    runs = runs + 100
    !$omp end sections
    runs = runs + 1000
    !$omp end target parallel
    call expect(runs == 1001, 'sections')
  end subroutine

  subroutine add_up(total)
    !$omp declare target
    integer :: total, i
    !$omp do schedule(dynamic) reduction(+: total)
    do i = 1, 10
      total = total + i
    end do
    !$omp barrier
  end subroutine

  subroutine regions()
    integer :: after, total, i
    logical :: is_on
    after = 0
    total = 0
    !$omp target parallel map(after, total, is_on)
    do while (total >= 0)
      call add_up(total)
      if (omp_get_thread_num() == 2) then
        is_on = omp_get_cancellation() .and. total == 55
        !$omp cancel parallel
      end if
      call add_up(total)
      !$omp do
      do i = 1, 10
      end do
      after = 1
    end do
    !$omp end target parallel
    call expect(is_on .and. after == 0, 'barriers are cancellation points')

    !$omp target parallel map(after)
    if (omp_get_thread_num() == 0) then
      !$omp cancel parallel
    end if
    do while (after == 0)
      !$omp cancellation point parallel
    end do
    !$omp end target parallel

    total = 0
    !$omp target parallel map(total)
    call add_up(total)
    call add_up(total)
    !$omp cancel parallel if(total < 0)
    call add_up(total)
    !$omp end target parallel
    call expect(total == 165, 'a later region is whole')
  end subroutine

  subroutine tasks()
    integer :: runs, i
    runs = 0
    !$omp target parallel map(runs) num_threads(1)
    !$omp taskgroup
    do i = 1, 20
      !$omp task shared(runs)
      runs = runs + 1
      !$omp cancel taskgroup
      runs = runs + 100
      !$omp end task
    end do
    !$omp end taskgroup
    !$omp end target parallel
    call expect(runs == 1, 'a taskgroup')
  end subroutine
end module

program main
  use cancelled
  call loops()
  call sections()
  call regions()
  call tasks()
  call finish()
end program
