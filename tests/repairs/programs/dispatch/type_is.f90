! `type is` works in a kernel, whether the host or the kernel made the polymorphic object.
! with: expect.f90 shapes.f90
module widths
  use shapes
  implicit none
contains
  integer function width_of(object)
    !$omp declare target
    class(shape) :: object
    select type (object)
    type is (box)
      width_of = object%width
    type is (square)
      width_of = 10 * object%width
    class default
      width_of = -1
    end select
  end function
end module

program main
  use expectations
  use widths
  implicit none
  class(shape), allocatable :: object
  type(square) :: plain
  integer :: kind, found(4)

  do kind = 1, 3
    call make(object, kind)
    !$omp target map(found)
    found(kind) = width_of(object)
    found(4) = width_of(plain)
    !$omp end target
  end do
  call expect(all(found == [-1, 2, 20, 20]), 'type is')
  call finish()
end program
