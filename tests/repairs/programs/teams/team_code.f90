! A team's statements around a parallel loop run once, and share its variables with that loop.
module team_work
  implicit none
contains
  recursive integer function levels(depth) result(total)
    !$omp declare target
    integer, value :: depth
    integer :: cells(40), i
    !$omp parallel do
    do i = 1, 40
      cells(i) = depth
    end do
    total = 0
    if (depth > 0) total = levels(depth - 1)
    total = total + cells(1) + cells(40)
  end function

  integer function with_automatic(n) result(total)
    !$omp declare target
    integer, intent(in) :: n
    integer :: cells(n), i
    !$omp parallel do
    do i = 1, n
      cells(i) = i
    end do
    total = cells(1) + cells(n)
  end function
end module

program team_code
  use omp_lib
  use team_work
  implicit none
  integer, parameter :: rows = 3, columns = 150
  integer :: matrix(columns, rows), got(rows), tile(columns), row, column, partial, n
  n = columns + command_argument_count()
  matrix = 1

  !$omp target teams distribute private(partial, tile) map(from: got)
  do row = 1, rows
    partial = row
    !$omp parallel do reduction(+: partial)
    do column = 1, n
      tile(column) = 2 * matrix(column, row)
      partial = partial + matrix(column, row)
    end do
    matrix(1, row) = matrix(1, row) + 1
    got(row) = partial + tile(n) + matrix(1, row) - row
    if (omp_is_initial_device()) got(row) = -1
  end do
  call expect('row sums', columns + 4)

  !$omp target teams distribute map(from: got)
  do row = 1, rows
    got(row) = levels(4)
  end do
  call expect('recursion', 20)

  !$omp target teams distribute map(from: got)
  do row = 1, rows
    got(row) = with_automatic(n - row) + row
  end do
  call expect('an automatic array', columns + 1)

  !$omp target map(from: got)
  !$omp do private(partial)
  do row = 1, rows
    partial = 0
    !$omp parallel do reduction(+: partial)
    do column = 1, n
      partial = partial + 2
    end do
    got(row) = partial
  end do
  !$omp end target
  call expect('a region in a loop of one thread', 2 * columns)

contains
  subroutine expect(what, want)
    character(*), intent(in) :: what
    integer, intent(in) :: want
    if (all(got == want)) return
    print *, what, ':', got, 'should be', want
    error stop
  end subroutine
end program
