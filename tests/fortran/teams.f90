! Tests teams on the CPU device, and what the routines return inside them. It needs OMP_NUM_THREADS=4.
module probes
  use omp_lib
  implicit none
  interface
    integer(8) function pthread_self() bind(c)
    end function
    subroutine usleep(microseconds) bind(c)
      integer, value :: microseconds
    end subroutine
  end interface
contains
  subroutine describe(answers)
    !$omp declare target
    integer :: answers(8)
    answers(1) = omp_get_thread_num()
    answers(2) = omp_get_num_threads()
    answers(3) = omp_get_level()
    answers(4) = omp_get_active_level()
    answers(5) = merge(1, 0, omp_in_parallel())
    answers(6) = omp_get_ancestor_thread_num(1)
    answers(7) = omp_get_team_size(1)
    answers(8) = omp_get_max_active_levels()
  end subroutine
end module

program teams
  use checks
  use probes
  implicit none
  integer, parameter :: outside_parallel(8) = [0, 1, 0, 0, 0, -1, -1, 1]
  call teams_run_on_all_threads()
  call team_counts()
  call teams_with_threads()
  call reductions_take_turns()
  call regions_start_afresh()
  call nested_parallel()
  call ordered_loops()
  call finish()
contains
  integer function distinct(ids)
    integer(8) :: ids(:)
    integer :: i
    distinct = count([(all(ids(:i - 1) /= ids(i)), i=1, size(ids))])
  end function

  subroutine teams_run_on_all_threads()
    integer(8) :: ids(40), places(40)
    integer :: i
    !$omp target teams distribute
    do i = 1, 40
      ids(i) = pthread_self()
    end do
    call check(distinct(ids) == 4, 'distribute alone uses every thread')
    !$omp target teams distribute parallel do thread_limit(2)
    do i = 1, 40
      ids(i) = pthread_self()
      places(i) = 2 * omp_get_team_num() + omp_get_thread_num()
    end do
    ! If one team ends before the other begins, libomp gives both the same second thread.
    call check(distinct(places) == 4 .and. distinct(ids) >= 3, 'small teams are more teams')
    !$omp target teams distribute parallel do thread_limit(2) num_threads(8)
    do i = 1, 40
      ids(i) = omp_get_num_threads()
    end do
    call check(all(ids == 2), 'thread_limit outranks num_threads')
    ids = 0
    !$omp target teams distribute parallel do nowait map(ids)
    do i = 1, 40
      ids(i) = pthread_self()
    end do
    !$omp taskwait
    call check(distinct(ids) == 4, 'a deferred region uses every thread')
  end subroutine

  subroutine team_counts()
    integer :: seen(0:99), answers(8, 0:99), n, i
    do n = 1, 100, 33
      seen = 0
      !$omp target teams num_teams(n)
      seen(omp_get_team_num()) = seen(omp_get_team_num()) + omp_get_num_teams()
      call describe(answers(:, omp_get_team_num()))
      !$omp end target teams
      call check(all(seen(:n - 1) == n) .and. all(seen(n:) == 0), 'num_teams is exact')
      call check(all([(all(answers(:, i) == outside_parallel), i=0, n - 1)]), 'a team starts alone')
    end do
  end subroutine

  subroutine teams_with_threads()
    integer :: answers(8, 0:1), limits(0:1), tasks(8, 0:1), grid(6, 5), row, i, j
    !$omp target teams num_teams(2)
    !$omp parallel num_threads(64)
    if (omp_get_thread_num() == 1) then
      call describe(answers(:, omp_get_team_num()))
      limits(omp_get_team_num()) = omp_get_thread_limit()
    end if
    !$omp end parallel
    !$omp end target teams
    call check(all(limits == 2) .and. all(answers(:, 0) == [1, 2, 1, 1, 1, 1, 2, 1]) .and. &
               all(answers(:, 1) == answers(:, 0)), 'two teams have two threads each')
    tasks = 0
    !$omp target teams num_teams(2)
    !$omp parallel
    !$omp master
    do i = 1, 8
      !$omp task firstprivate(i) shared(tasks)
      call usleep(1000)
      tasks(i, omp_get_team_num()) = omp_get_num_teams()
      !$omp end task
    end do
    !$omp end master
    !$omp end parallel
    !$omp end target teams
    call check(all(tasks == 2), 'a task knows its team')
    !$omp target teams distribute num_teams(2) private(row)
    do j = 1, 5
      row = 0
      !$omp parallel do reduction(+: row)
      do i = 1, 6
        row = row + j
      end do
      !$omp parallel do
      do i = 1, 6
        grid(i, j) = row + i
      end do
    end do
    call check(all(grid == reshape([((6*j + i, i=1, 6), j=1, 5)], [6, 5])), 'parallel in distribute')
  end subroutine

  ! The arrays are long and the teams many, so that teams that added concurrently would lose counts.
  subroutine reductions_take_turns()
    integer :: bins(20000), total, i
    bins = 0
    !$omp target teams distribute parallel do num_teams(2000) reduction(+: bins)
    do i = 1, 2000
      bins = bins + 1
    end do
    call check(all(bins == 2000), 'teams add to a result one at a time')
    total = 0
    !$omp target teams num_teams(9) reduction(+: total)
    total = total + omp_get_team_num()
    !$omp end target teams
    call check(total == 36, 'a reduction on teams alone')
  end subroutine

  subroutine describe_device(answers)
    integer :: answers(8)
    !$omp target map(from: answers)
    call describe(answers)
    !$omp end target
  end subroutine

  subroutine regions_start_afresh()
    integer :: answers(8, 0:2), i
    !$omp parallel num_threads(3)
    call describe_device(answers(:, omp_get_thread_num()))
    !$omp end parallel
    call check(all([(all(answers(:, i) == outside_parallel), i=0, 2)]), 'the host''s region is hidden')
    !$omp target
    call omp_set_num_threads(2)
    !$omp end target
    call check(omp_get_max_threads() == 4, 'the host keeps its own thread count')
  end subroutine

  subroutine nested_parallel()
    integer :: counts(2), levels
    counts = 0
    !$omp target
    do levels = 1, 2
      call omp_set_max_active_levels(levels)
      !$omp parallel num_threads(2)
      !$omp parallel num_threads(3)
      !$omp critical
      counts(levels) = counts(levels) + omp_get_level()
      !$omp end critical
      !$omp end parallel
      !$omp end parallel
    end do
    !$omp end target
    call check(all(counts == [4, 12]) .and. omp_get_max_active_levels() == 1, 'nested parallel')
  end subroutine

  subroutine ordered_loops()
    integer :: order(60), filled, round, i
    filled = 0
    !$omp target parallel map(filled) private(round)
    do round = 0, 1
      !$omp do ordered
      do i = 1, 45
        if (i == 1) call usleep(20000)
        if (i <= 15 .or. i > 30) then
          !$omp ordered
          filled = filled + 1
          order(filled) = 100*round + i
          !$omp end ordered
        end if
      end do
    end do
    !$omp end target parallel
    call check(filled == 60 .and. all(order(2:) > order(:59)), 'ordered')
  end subroutine
end program
