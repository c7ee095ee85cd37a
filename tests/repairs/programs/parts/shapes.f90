! Types for the tests of `select type`, and objects that another file makes.
module shapes
  implicit none
  type shape
    integer :: corners = 0
  end type
  type, extends(shape) :: box
    integer :: width = 2
  end type
  type, extends(box) :: square
  end type
contains
  subroutine make(object, kind)
    class(shape), allocatable :: object
    integer :: kind
    if (allocated(object)) deallocate(object)
    if (kind == 1) allocate(shape :: object)
    if (kind == 2) allocate(box :: object)
    if (kind == 3) allocate(square :: object)
  end subroutine
end module
