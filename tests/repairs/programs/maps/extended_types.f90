! A polymorphic variable is mapped with the allocatable components that its dynamic type adds.
! with: expect.f90
module extensions
  use expectations
  implicit none
  type, abstract :: empty
  end type
  type :: cell
    real, allocatable :: parts(:)
  end type
  type, extends(empty) :: grid
    real, allocatable :: values(:, :), unused(:)
    type(cell), allocatable :: cells(:)
  end type
  type :: base
    real, allocatable :: own(:)
  end type
  type, extends(base) :: middle
    type(cell) :: pair(2)
  end type
  type, extends(middle) :: last
    integer, allocatable :: count
  end type
  type :: holder
    class(empty), allocatable :: held
  end type
contains
  subroutine double(object)
    class(empty) :: object
    !$omp target
    select type (object)
    type is (grid)
      object%values(2, 2) = 2*object%values(2, 2)
      if (.not. allocated(object%unused)) object%cells(2)%parts(1) = 2*object%cells(2)%parts(1)
    end select
    !$omp end target
  end subroutine

  subroutine keep_on_device(object)
    class(empty) :: object
    !$omp target enter data map(to: object)
    call double(object)
    select type (object)
    type is (grid)
      call expect(object%values(2, 2) == 2, 'the host keeps its values until an update')
      !$omp target update from(object)
    end select
    call double(object)
    !$omp target exit data map(from: object)
  end subroutine

  subroutine add_up(objects)
    class(base) :: objects(:)
    !$omp target map(objects)
    select type (objects)
    type is (last)
      objects(2)%count = objects(1)%own(1) + objects(2)%pair(2)%parts(2)
    end select
    !$omp end target
  end subroutine
end module

program main
  use extensions
  implicit none
  type(grid) :: g
  type(last) :: l(2)
  type(holder) :: h
  class(*), allocatable :: anything
  real :: r
  allocate (g%values(2, 2), source=1.0)
  g%cells = [cell([1.0]), cell([3.0])]
  call double(g)
  call expect(g%values(2, 2) == 2 .and. g%cells(2)%parts(1) == 6, 'an implicit map')
  call keep_on_device(g)
  call expect(g%values(2, 2) == 8 .and. g%cells(2)%parts(1) == 24, 'data directives')

  l(1)%own = [5]
  l(2)%pair(2)%parts = [6, 7]
  l(2)%count = 0
  call add_up(l)
  call expect(l(2)%count == 12, 'an array, of a type that is extended twice')

  h%held = g
  anything = l(2)
  !$omp target map(to: h) map(r)
  r = 0
  select type (it => h%held)
  type is (grid)
    r = it%values(2, 2)
  end select
  select type (anything)
  type is (last)
    r = r + anything%count
    anything%count = 1
  end select
  !$omp end target
  call expect(r == 20, 'a polymorphic component, and class(*)')
  call finish()
end program
