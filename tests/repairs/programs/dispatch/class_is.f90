! `class is` works on the CPU device for polymorphic objects that the host made.
! on: cpu
! with: expect.f90 shapes.f90
program main
  use expectations
  use shapes
  implicit none
  class(shape), allocatable :: object
  integer :: kind, found(3)

  found = 0
  do kind = 1, 3
    call make(object, kind)
    !$omp target map(found)
    select type (object)
    class is (box)
      found(kind) = object%width
    end select
    !$omp end target
  end do
  call expect(all(found == [0, 2, 2]), 'class is')
  call finish()
end program
