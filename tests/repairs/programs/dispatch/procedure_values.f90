! Device code passes and points to procedures that no directive marks.
! with: expect.f90
module functions
  implicit none
  abstract interface
    integer function transform(x)
      integer, intent(in) :: x
    end function
  end interface
  type strategy
    procedure(transform), pointer, nopass :: step => successor
  end type
contains
  integer function successor(x)
    integer, intent(in) :: x
    successor = x + 1
  end function

  integer function twice(x)
    integer, intent(in) :: x
    twice = 2 * x
  end function

  integer function apply(f, x)
    procedure(transform) :: f
    integer, intent(in) :: x
    apply = f(x)
  end function

  integer function twice_successor(x)
    integer, intent(in) :: x
    procedure(transform), pointer :: chosen
    type(strategy) :: usual
    chosen => twice
    twice_successor = chosen(usual%step(x))
  end function
end module

program main
  use expectations
  use functions
  implicit none
  integer :: results(4), i
  results = 0
  !$omp target teams distribute parallel do map(results)
  do i = 1, 4
    results(i) = apply(twice_successor, i)
  end do
  call expect(all(results == [4, 6, 8, 10]), 'the calls')
  call finish()
end program
