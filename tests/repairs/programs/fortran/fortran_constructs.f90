! Constructs that flang's own translation crashes on or gets wrong, and sections of variables that
! live on the device.
! with: expect.f90
module resident
  use expectations
  implicit none
  integer :: fixed(0:4), seven(7)
  integer, allocatable :: grown(:)
  !$omp declare target(fixed, seven, grown)
  type pair
    integer :: first, second
  end type
contains
  subroutine resident_sections()
    fixed = [1, 2, 3, 4, 5]
    grown = fixed * 10
    !$omp target update to(fixed)
    !$omp target enter data map(always, to: grown)
    fixed = 0
    grown = 0
    !$omp target update from(fixed(1:2), grown(3:4))
    call expect(all(fixed == [0, 2, 3, 0, 0]) .and. all(grown == [0, 0, 30, 40, 0]), 'update')
    !$omp target map(always, from: fixed(3:4))
    fixed(4) = fixed(0) + 6
    !$omp end target
    call expect(all(fixed == [0, 2, 3, 4, 7]), 'always')
  end subroutine

  subroutine deferred_mapper(n)
    integer, intent(in) :: n
    type(pair), allocatable :: pairs(:)
    allocate(pairs(n), source=pair(1, 2))
    !$omp target map(pairs) nowait
    pairs(2)%second = 7
    !$omp end target
    !$omp taskwait
    call expect(sum(pairs%second) == 2 * n + 5, 'nowait')
  end subroutine

  subroutine blocks(n)
    integer, value :: n
    integer :: a(n), i
    a = 0
    !$omp target teams num_teams(2) firstprivate(n) map(a)
    block
      integer :: step
      step = 3
      !$omp distribute parallel do
      do i = 1, n
        !$omp atomic
        a(1 + mod(i, 2)) = a(1 + mod(i, 2)) + step
      end do
    end block
    !$omp end target teams
    call expect(sum(a) == 3 * n, 'block')
  end subroutine

  subroutine tasks()
    integer :: a(4), seed(2), i, scratch
    seed = [5, 6]
    !$omp target parallel do map(from: a) num_threads(2)
    do i = 1, 4
      !$omp task default(shared) firstprivate(i, seed) private(scratch)
      scratch = i * seed(2)
      seed(1) = seed(1) + scratch
      a(i) = seed(1)
      !$omp end task
    end do
    call expect(all(a == [11, 17, 23, 29]), 'task')
  end subroutine

  subroutine task_loops()
    type(pair) :: pairs(3, 2), model(3)
    integer :: i, j
    model = [pair(1, 2), pair(3, 4), pair(5, 6)]
    !$omp target teams distribute parallel do map(from: pairs)
    do j = 1, 2
      pairs(:, j) = model(3:1:-1)
      !$omp taskloop default(shared)
      do i = 3, 1, -1
        pairs(i, j)%second = pairs(i, j)%first * j
      end do
      !$omp taskloop default(shared) num_tasks(2)
      do i = 1, 3, 2
        pairs(i, j)%first = 0
      end do
    end do
    call expect(all(pairs(:, 2)%second == [10, 6, 2]) .and. sum(pairs%first) == 6, 'taskloop')
  end subroutine

  complex(8) function turned(z, factor)
    complex(4), value :: z
    complex(8), intent(in) :: factor
    !$omp declare target
    turned = z * factor
  end function

  subroutine complex_values()
    complex(8) :: z
    !$omp target map(from: z)
    z = turned((1.0, 2.0), (0d0, 1d0))
    !$omp end target
    call expect(z == (-2, 1), 'complex')
  end subroutine

  ! On AMD, the code of this reduction has a `switch` that LLVM miscompiles.
  subroutine serial_reduction(is_parallel)
    logical, value :: is_parallel
    integer :: bits, i
    bits = 0
    !$omp target teams distribute parallel do if(parallel: is_parallel) reduction(ieor: bits)
    do i = 1, 4
      bits = ieor(bits, i)
    end do
    call expect(bits == 4, 'if')
  end subroutine

  subroutine two_loops()
    integer :: a(300), total, i, sweep
    total = 0
    !$omp target teams num_teams(3) reduction(+: total) map(from: a)
    !$omp distribute parallel do
    do i = 1, 300
      a(i) = i
    end do
    do sweep = 1, 2
      !$omp distribute parallel do reduction(+: total)
      do i = 1, 300
        total = total + i
      end do
    end do
    !$omp end target teams
    call expect(total == 2 * sum(a), 'two loops')
  end subroutine

  subroutine shifts(bounds)
    type row
      integer :: of(3:5)
    end type
    integer :: bounds(2), turned(3, 2), i
    type(row) :: given
    given%of = [1, 2, 3]
    !$omp target teams distribute parallel do map(from: turned)
    do i = bounds(1), bounds(2)
      turned(:, i) = cshift(given%of, i) + 10 * eoshift(given%of, i)
    end do
    call expect(all([turned] == [22, 33, 1, 33, 1, 2]), 'shifts')
  end subroutine

  subroutine lower_bounds(column)
    integer, value :: column
    integer :: grid(0:1, 3:5), turned(2, 3), picked, line(3:5), i
    grid = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    !$omp target map(from: turned)
    turned = cshift(grid, 1, 2)
    !$omp end target
    !$omp target teams num_teams(1) firstprivate(grid) map(from: picked)
    !$omp distribute private(line)
    do i = 1, 1
      line = [grid(1, 3), grid(1, column), grid(1, 5)]
      line = cshift(line, 1)
      picked = line(column - 1)
    end do
    !$omp end target teams
    call expect(all([turned] == [3, 4, 5, 6, 1, 2]) .and. picked == 4, 'lower bounds')
  end subroutine

  ! Each copy is made from the enclosing one.
  subroutine nested_lower_bounds()
    integer :: grid(-2:-1, 3:5), seen(5), i
    grid = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    !$omp target teams num_teams(1) firstprivate(grid) map(from: seen)
    seen(1) = sum(grid(:, 4))
    !$omp parallel num_threads(2)
    !$omp do lastprivate(grid)
    do i = 1, 9
      grid = 0
      grid(-2, 3) = i
    end do
    !$omp end parallel
    seen(2) = sum(grid(-2, :))
    !$omp end target teams
    !$omp target parallel num_threads(2) map(seen)
    !$omp do private(grid)
    do i = 1, 1
      !$omp parallel num_threads(1) private(grid)
      grid = 1
      !$omp single private(grid)
      grid = 0
      grid(-1, 5) = 8
      seen(3:5) = [sum(grid(:, 5)), sum(grid(-1, :)), sum(grid)]
      !$omp end single
      !$omp end parallel
    end do
    !$omp end target parallel
    call expect(all(seen == [7, 9, 8, 8, 8]), 'nested lower bounds')
  end subroutine

  ! These assignments look like statement functions.
  subroutine associate_names(i)
    integer :: i, grid(2, 2), line(2)
    class(*), allocatable :: boxed(:)
    grid = 1
    line = 2
    !$omp target map(grid, line)
    associate (column => grid(:, 2))
      block
        integer :: unused
        line(i) = 3
        column(i) = line(i) + 10
        line(i) = column(i) + 100
        line(2) = line(i) + 1
      end block
    end associate
    !$omp end target
    call expect(all([grid, line] == [1, 1, 13, 1, 113, 114]), 'associate')
    boxed = [1, 2]
    select type (boxed)
    type is (integer)
      block
        boxed(i) = 5
      end block
      call expect(all(boxed == [5, 2]), 'select type')
    end select
  end subroutine

  subroutine do_simd_reduction()
    integer :: counts(3), total, i, kept
    counts = 0
    total = 0
    !$omp target parallel do simd num_threads(40) lastprivate(kept) reduction(+: total, counts)
    do i = 1, 120
      counts(1 + mod(i, 3)) = counts(1 + mod(i, 3)) + 1
      total = total + 2
      kept = i
    end do
    call expect(all([counts, total] == [40, 40, 40, 240]), 'do simd')
  end subroutine

  ! NVIDIA's back end reads these 28 bytes as 32.
  subroutine widened_load()
    integer :: total
    seven = 3
    !$omp target update to(seven)
    !$omp target map(from: total)
    total = sum(seven)
    !$omp end target
    call expect(total == 21, 'widened load')
  end subroutine

  subroutine reduced_section()
    real(8) :: wide(1000)
    integer :: i
    wide = 1
    !$omp target teams distribute parallel do num_teams(1) thread_limit(2) &
    !$omp map(wide(501:502)) reduction(+: wide(501:502))
    do i = 1, 10
      wide(501 + mod(i, 2)) = wide(501 + mod(i, 2)) + i
    end do
    call expect(all(wide(500:503) == [1, 31, 26, 1]), 'section')
  end subroutine
end module

program main
  use resident
  call resident_sections()
  call deferred_mapper(4)
  call blocks(10)
  call tasks()
  call lower_bounds(4)
  call shifts([1, 2])
  call two_loops()
  call serial_reduction(command_argument_count() > 0)
  call complex_values()
  call task_loops()
  call reduced_section()
  call widened_load()
  call nested_lower_bounds()
  call associate_names(1)
  call do_simd_reduction()
  call finish()
end program
