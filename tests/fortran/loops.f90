! Tests loops, reductions and data-sharing clauses, on any device.
program loops
  use checks
  implicit none
  integer, parameter :: lengths(*) = [0, 1, 3, 1001]
  integer :: k
  do k = 1, size(lengths)
    call each_iteration_runs_once(lengths(k))
    call reductions_across_teams(lengths(k))
  end do
  call steps_and_collapse()
  call a_loop_sees_the_one_before()
  call reductions_of_each_type(500)
  call private_copies(300)
  call atomic_updates(2000)
  call finish()
contains
  subroutine each_iteration_runs_once(n)
    integer, value :: n
    integer :: visits(0:n + 1), i
    integer(8) :: long
    visits = 0
    !$omp target teams distribute parallel do
    do i = 1, n
      visits(i) = visits(i) + 1
    end do
    !$omp target teams distribute parallel do num_teams(3) thread_limit(2) schedule(dynamic, 7)
    do long = 1, n
      visits(long) = visits(long) + 10
    end do
    !$omp target teams distribute num_teams(7)
    do i = 1, n
      visits(i) = visits(i) + 100
    end do
    !$omp target parallel do num_threads(3)
    do i = 1, n
      visits(i) = visits(i) + 1000
    end do
    call check(all(visits(1:n) == 1111) .and. visits(0) == 0 .and. visits(n + 1) == 0, &
               'each iteration runs once')
  end subroutine

  subroutine reductions_across_teams(n)
    integer, value :: n
    integer :: sums(3), total, i
    total = 5
    !$omp target teams distribute parallel do reduction(+: total)
    do i = 1, n
      total = total + i
    end do
    sums(1) = total
    total = 5
    !$omp target teams distribute parallel do num_teams(37) reduction(+: total)
    do i = 1, n
      total = total + i
    end do
    sums(2) = total
    total = 5
    !$omp target teams distribute reduction(+: total)
    do i = 1, n
      total = total + i
    end do
    sums(3) = total
    call check(all(sums == 5 + n*(n + 1)/2), 'a reduction counts its first value once')
  end subroutine

  ! The first and last iterations are in different warps.
  subroutine a_loop_sees_the_one_before()
    integer :: a(128), b(128), i
    a = 0
    !$omp target parallel num_threads(128)
    !$omp do
    do i = 1, 128
      a(i) = i
    end do
    !$omp do
    do i = 1, 128
      b(i) = a(129 - i)
    end do
    !$omp end target parallel
    call check(all(b == [(129 - i, i=1, 128)]), 'a loop sees the one before')
  end subroutine

  subroutine steps_and_collapse()
    integer :: cube(-3:9, 5, 4), expected(-3:9, 5, 4), i, j, k
    cube = 0
    expected = 0
    forall (i=9:-3:-3, j=1:5:2, k=1:4) expected(i, j, k) = i + 100*j + 1000*k
    !$omp target teams distribute parallel do collapse(3)
    do k = 1, 4
      do j = 1, 5, 2
        do i = 9, -3, -3
          cube(i, j, k) = cube(i, j, k) + i + 100*j + 1000*k
        end do
      end do
    end do
    call check(all(cube == expected), 'collapsed loops with steps')
  end subroutine

  subroutine reductions_of_each_type(n)
    integer, value :: n
    integer :: bits, i
    integer(8) :: product
    real :: least
    real(8) :: most
    complex(8) :: z
    logical :: every, some
    bits = 0; product = 1; least = 1e9; most = 0; z = 0; every = .true.; some = .false.
    !$omp target teams distribute parallel do reduction(ior: bits) reduction(*: product) &
    !$omp& reduction(min: least) reduction(max: most) reduction(+: z) &
    !$omp& reduction(.and.: every) reduction(.or.: some)
    do i = 1, n
      bits = ior(bits, i)
      if (mod(i, 20) == 0) product = product*3
      least = min(least, real(abs(i - 77) + 2))
      most = max(most, 0.5d0*i)
      z = z + cmplx(1, i, 8)
      every = every .and. i /= 400
      some = some .or. i == 400
    end do
    call check(bits == 511 .and. product == 3_8**25, 'integer reductions')
    call check(least == 2 .and. most == 250 .and. z == cmplx(n, n*(n + 1)/2, 8), 'real and complex')
    call check(some .and. .not. every, 'logical reductions')
  end subroutine

  subroutine private_copies(n)
    integer, value :: n
    integer :: squares(n), scratch, offset, last, i
    offset = 7
    scratch = -1
    !$omp target teams
    !$omp distribute parallel do private(scratch) firstprivate(offset)
    do i = 1, n
      scratch = i*i
      squares(i) = scratch + offset
    end do
    !$omp end target teams
    call check(all(squares == [(i*i + 7, i=1, n)]) .and. scratch == -1, 'private and firstprivate')
    !$omp target map(from: last)
    !$omp parallel do lastprivate(last)
    do i = 1, n
      last = 2*i
    end do
    !$omp end target
    call check(last == 2*n, 'lastprivate')
  end subroutine

  subroutine atomic_updates(n)
    integer, value :: n
    integer :: tickets(n), next, mine, i
    next = 0
    tickets = 0
    !$omp target teams distribute parallel do map(next) private(mine)
    do i = 1, n
      !$omp atomic capture
      next = next + 1
      mine = next
      !$omp end atomic
      tickets(mine) = tickets(mine) + 1
    end do
    call check(next == n .and. all(tickets == 1), 'atomic capture')
  end subroutine
end program
