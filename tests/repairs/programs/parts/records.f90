! A type with components of many sizes and alignments.
module records
  implicit none
  type :: pair
    character(3) :: tag
    complex(8) :: z
    integer(2) :: k
  end type
  type :: record
    logical(1) :: flag
    real, allocatable :: values(:)
    integer :: n
    type(pair) :: inner
    type(pair), pointer :: pairs(:, :) => null()
    real, allocatable :: other(:)
    real :: fixed(3)
  end type
contains
  subroutine fill(x)
    type(record), intent(out) :: x
    x%values = [1, 2, 3]
    x%other = [4, 5, 6]
    x%n = 7
    x%inner%k = 8
    x%fixed = 9
  end subroutine

  real function first_value(x)
    !$omp declare target
    type(record) :: x
    first_value = x%values(1)
  end function
end module
