! Reductions of every kind of Fortran item of constant shape, on every construct.
module reducing
  implicit none
  integer, parameter :: n = 300
  integer :: failures = 0
  type force
    real :: x, y, z
  end type
  !$omp declare reduction(add: force: omp_out = force(omp_out%x + omp_in%x, omp_out%y + omp_in%y, &
  !$omp omp_out%z + omp_in%z)) initializer(omp_priv = force(0, 0, 0))
contains
  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    failures = failures + 1
    print *, 'wrong: ', what
  end subroutine

  subroutine scalars()
    integer(1) :: bits
    integer(2) :: least
    integer(8), allocatable :: count
    real, target :: stored
    real, pointer :: most
    complex :: rotated
    complex(8) :: total
    logical(1) :: any_of
    logical(8) :: all_of
    logical :: odd
    type(force) :: net
    integer :: i
    most => stored
    bits = 0; least = 999; count = 1; most = 0; rotated = 1; total = 0
    any_of = .false.; all_of = .true.; odd = .false.; net = force(1, 1, 1)
    !$omp target teams distribute parallel do num_teams(3) thread_limit(70) reduction(ieor: bits) &
    !$omp reduction(min: least) reduction(+: count, total) reduction(max: most) &
    !$omp reduction(*: rotated) reduction(.or.: any_of) reduction(.and.: all_of) &
    !$omp reduction(.neqv.: odd) reduction(add: net)
    do i = 1, n
      if (i == 7 .or. i == 100) bits = ieor(bits, int(i, 1))
      least = min(least, int(n + 2 - i, 2))
      count = count + 1
      most = max(most, real(mod(i, 77)))
      if (mod(i, 100) == 0) rotated = rotated * (0, 2)
      total = total + cmplx(1, i, 8)
      any_of = any_of .or. i == 299
      all_of = all_of .and. i /= 170
      odd = odd .neqv. mod(i, 100) == 0
      net%x = net%x + 1
      net%z = net%z + 2
    end do
    call check(bits == 99 .and. least == 2 .and. count == n + 1 .and. most == 76, 'numbers')
    call check(rotated == (0, -8) .and. total == cmplx(n, 45150, 8), 'complex')
    call check(logical(any_of .and. .not. all_of .and. odd, 4), 'logical')
    call check(net%x == n + 1 .and. net%y == 1 .and. net%z == 2 * n + 1, 'derived type')
  end subroutine

  subroutine arrays()
    integer(1) :: bytes(-2:2)
    complex :: cube(2, 0:2, 2)
    logical :: seen(7)
    real(8) :: bins(3001)
    integer :: i
    bytes = 0; cube = 1; seen = .false.; bins = 0
    !$omp target teams distribute parallel do num_teams(5) thread_limit(70) &
    !$omp reduction(max: bytes) reduction(+: cube) reduction(.or.: seen)
    do i = 0, n - 1
      bytes(mod(i, 5) - 2) = max(bytes(mod(i, 5) - 2), int(mod(i, 100), 1))
      cube(1 + mod(i, 2), mod(i, 3), 2) = cube(1 + mod(i, 2), mod(i, 3), 2) + (1, 2)
      if (i > 296) seen(i - 296) = .true.
    end do
    call check(all(bytes == [95, 96, 97, 98, 99]), 'bytes')
    call check(all(cube(:, :, 1) == 1) .and. all(cube(:, :, 2) == (51, 100)), 'rank 3')
    call check(all(seen(:3)) .and. .not. any(seen(4:)), 'logical array')
    !$omp target teams distribute parallel do num_teams(3) thread_limit(5) reduction(+: bins)
    do i = 0, 6001
      bins(1 + mod(i, 3001)) = bins(1 + mod(i, 3001)) + i
    end do
    call check(all(bins == [(2 * i + 3001, i = 0, 3000)]), 'large array')
  end subroutine

  subroutine orphaned(sums)
    !$omp declare target
    integer :: sums(3), i
    !$omp do reduction(+: sums)
    do i = 0, n - 1
      sums(1 + mod(i, 3)) = sums(1 + mod(i, 3)) + 1
    end do
  end subroutine

  subroutine constructs()
    integer :: sums(3), i, j, total
    sums = 0
    !$omp target teams distribute num_teams(70) thread_limit(40) reduction(+: sums)
    do i = 1, 80
      sums(1) = sums(1) + 1
      !$omp parallel do reduction(+: sums)
      do j = 1, 40
        sums(2 + mod(j, 2)) = sums(2 + mod(j, 2)) + i
      end do
    end do
    call check(all(sums == [80, 64800, 64800]), 'distribute, then parallel do')
    sums = 0
    !$omp target teams loop reduction(+: sums)
    do i = 0, n - 1
      sums(1 + mod(i, 3)) = sums(1 + mod(i, 3)) + 1
    end do
    call check(all(sums == 100), 'loop')
    sums = 0
    !$omp target teams distribute parallel do simd reduction(+: sums)
    do i = 0, n - 1
      sums(1 + mod(i, 3)) = sums(1 + mod(i, 3)) + 1
    end do
    call check(all(sums == 100), 'simd')
    sums = 0
    !$omp target parallel num_threads(70) map(sums)
    call orphaned(sums)
    !$omp sections reduction(+: sums)
    sums(1) = sums(1) + 1
    !$omp section
    sums(3) = sums(3) + 2
    !$omp end sections
    !$omp end target parallel
    call check(all(sums == [101, 100, 102]), 'orphaned do, and sections')
    total = 0
    !$omp target teams num_teams(3) reduction(+: total)
    !$omp distribute parallel do
    do i = 1, n
      !$omp atomic
      total = total + i
    end do
    !$omp end target teams
    call check(total == 45150, "threads that update the team's copy")
  end subroutine
end module

program main
  use reducing
  call scalars()
  call arrays()
  call constructs()
  if (failures > 0) stop 1
end program
