! Each thread's automatic arrays hold their values at any size, and sections with gaps reach
! procedures that need contiguous elements.
module procedures
  implicit none
contains
  integer function triangle(n, offset)
    integer, intent(in) :: n, offset
    integer :: first(n), second(n + 1), i
    !$omp declare target
    do i = 1, n
      first(i) = i + offset
      second(i + 1) = -offset
    end do
    call accumulate(first, n)
    triangle = first(n) + sum(second(2:))
  end function

  subroutine accumulate(values, n)
    integer, intent(in) :: n
    integer, intent(inout) :: values(n)
    integer :: i
    !$omp declare target
    do i = 2, n
      values(i) = values(i) + values(i - 1)
    end do
  end subroutine

  subroutine accumulate_row(row)
    integer, intent(inout) :: row(:)
    !$omp declare target
    call accumulate(row, size(row))
  end subroutine
end module

program main
  use procedures
  implicit none
  integer, parameter :: sizes(4) = [1, 100, 200, 6000]
  integer :: sums(8), matrix(8, 5), i, j, n
  do j = 1, size(sizes)
    n = sizes(j)
    !$omp target teams distribute parallel do map(from: sums)
    do i = 1, 8
      sums(i) = triangle(n, i)
    end do
    if (any(sums /= n * (n + 1) / 2)) error stop 'automatic arrays'
  end do

  matrix = 1
  !$omp target teams distribute parallel do
  do i = 1, 8, 2
    call accumulate_row(matrix(i, :))
  end do
  if (any(matrix(1::2, 5) /= 5) .or. any(matrix(2::2, :) /= 1)) error stop 'rows'
end program
