! Clauses of loops and teams, `critical`, and the variable of a `loop` construct.
! with: expect.f90
module clauses
  use expectations
  use omp_lib
  implicit none
  integer, parameter :: n = 50
contains
  subroutine schedules(chunk)
    integer :: chunk, i, threads, cyclic(n), blocks(n), hits(n)
    hits = 0
    !$omp target parallel num_threads(4) map(from: threads)
    !$omp do schedule(static, chunk)
    do i = 1, n
      cyclic(i) = omp_get_thread_num()
      if (i == 1) threads = omp_get_num_threads()
    end do
    !$omp end do nowait
    !$omp do schedule(static)
    do i = 1, n
      blocks(i) = omp_get_thread_num()
    end do
    !$omp do schedule(dynamic, 2)
    do i = 1, n
      hits(i) = hits(i) + 1
    end do
    !$omp do schedule(guided)
    do i = 1, n
      hits(n + 1 - i) = hits(n + 1 - i) + 10
    end do
    !$omp do schedule(runtime)
    do i = 1, n
      hits(i) = hits(i) + 100
    end do
    !$omp end target parallel
    call expect(all(cyclic == [(mod(i / chunk, threads), i = 0, n - 1)]), 'schedule(static, n)')
    call expect(all(blocks(2:) >= blocks(:n - 1)) .and. blocks(n) == threads - 1, 'schedule(static)')
    call expect(all(hits == 111), 'dynamic, guided and runtime schedules')
  end subroutine

  subroutine team_schedules(chunk)
    integer :: chunk, i, teams(n), threads(n), sizes(n), total
    !$omp target teams distribute num_teams(3) dist_schedule(static, chunk)
    do i = 1, n
      teams(i) = omp_get_team_num()
    end do
    call expect(all(teams == [(mod(i / chunk, 3), i = 0, n - 1)]), 'dist_schedule(static, n)')
    !$omp target teams distribute num_teams(3) dist_schedule(static)
    do i = 1, n
      teams(i) = omp_get_team_num()
    end do
    call expect(all(teams(2:) >= teams(:n - 1)) .and. teams(n) == 2, 'dist_schedule(static)')
    !$omp target teams distribute parallel do num_teams(2) num_threads(2) &
    !$omp   dist_schedule(static, 12) schedule(static, chunk)
    do i = 1, n
      teams(i) = omp_get_team_num()
      threads(i) = omp_get_thread_num()
      sizes(i) = omp_get_num_threads()
    end do
    call expect(all(teams == [(mod(i / 12, 2), i = 0, n - 1)]) .and. &
                all(threads == [(mod(mod(i, 12) / chunk, sizes(1)), i = 0, n - 1)]), 'both schedules')
    total = 0
    !$omp target teams distribute parallel do num_teams(3) schedule(dynamic) reduction(+: total)
    do i = 1, n
      total = total + i
    end do
    call expect(total == n * (n + 1) / 2, 'a dynamic schedule in several teams')
  end subroutine

  subroutine ordered_and_critical()
    integer :: i, order(n), owners(n), count, threads, entered
    count = 0
    entered = 0
    !$omp target parallel num_threads(70) map(tofrom: count, entered, threads)
    !$omp do ordered schedule(static, 2)
    do i = 1, n
      !$omp ordered
      count = count + 1
      order(count) = i
      !$omp end ordered
    end do
    !$omp do schedule(static, 1)
    do i = 1, n
      owners(i) = omp_get_thread_num()
    end do
    !$omp critical
    entered = entered + 1
    threads = omp_get_num_threads()
    !$omp end critical
    if (mod(omp_get_thread_num(), 2) == 0) then
      !$omp critical (even)
      count = count + 1
      !$omp end critical (even)
    end if
    !$omp end target parallel
    call expect(all(order == [(i, i = 1, n)]), 'ordered')
    call expect(all(owners == [(mod(i, threads), i = 0, n - 1)]), 'a loop beside an ordered one')
    call expect(entered == threads .and. count == n + (threads + 1) / 2, 'critical')
  end subroutine

  subroutine limits(limit, never)
    integer :: limit, i, sizes(n)
    logical :: never, on_host(n)
    !$omp target teams distribute parallel do thread_limit(limit)
    do i = 1, n
      sizes(i) = omp_get_num_threads()
    end do
    call expect(all(sizes <= limit), 'thread_limit')
    !$omp target
    !$omp teams thread_limit(limit) num_teams(2)
    !$omp distribute parallel do num_threads(8)
    do i = 1, n
      sizes(i) = omp_get_num_threads()
    end do
    !$omp end teams
    !$omp end target
    call expect(all(sizes <= limit), 'thread_limit on teams alone')
    !$omp target teams distribute parallel do if(parallel: never)
    do i = 1, n
      sizes(i) = omp_get_num_threads()
    end do
    call expect(all(sizes == 1), 'if(parallel:)')
    sizes = 0
    !$omp target teams distribute parallel do if(never)
    do i = 1, n
      on_host(i) = omp_is_initial_device()
      sizes(i) = sizes(i) + omp_get_num_threads()
    end do
    call expect(all(on_host) .and. all(sizes == 1), 'a false if')
  end subroutine

  subroutine loop_variables(last)
    integer :: last, i, j, after(3), a(n, n)
    !$omp target
    !$omp parallel
    !$omp loop collapse(2)
    do j = last, 1, -2
      do i = 1, 5
        a(i, j) = 1
      end do
    end do
    !$omp end parallel
    after(1:2) = [i, j]
    !$omp end target
    !$omp target teams loop map(from: i)
    do i = 1, last
      a(i, 1) = 2
    end do
    after(3) = i
    call expect(all(after == [6, -1, last + 1]), 'the variable of a loop construct')
  end subroutine
end module

program main
  use clauses
  call schedules(3)
  call team_schedules(3)
  call ordered_and_critical()
  call limits(1, .false.)
  call loop_variables(7)
  call finish()
end program
