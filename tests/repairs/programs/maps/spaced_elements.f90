! Elements of a derived type that lie further apart than it is long: polymorphic ones, and sections.
! with: expect.f90
module cells
  use expectations
  implicit none
  type cell
    integer :: mark = 0
    integer, allocatable :: values(:)
  end type
  type, extends(cell) :: wide_cell
    real(8) :: padding(3) = 2
  end type
  type site
    real(8) :: position(3) = 3
    type(cell) :: inside
  end type
  type grid
    class(cell), allocatable :: one, many(:)
  end type
contains
  subroutine fill(a)
    class(cell) :: a(:)
    integer :: i
    do i = 1, size(a)
      a(i)%mark = 0
      a(i)%values = [i, 0]
    end do
  end subroutine

  subroutine check(a, what)
    class(cell) :: a(:)
    character(*) :: what
    integer :: i
    call expect(all([(a(i)%values(2) == 10 * i .and. a(i)%mark == i, i = 1, size(a))]), what)
    call fill(a)
  end subroutine

  subroutine in_each_way(a, what)
    class(cell) :: a(:)
    character(*) :: what
    integer :: i
    call fill(a)
    !$omp target teams distribute parallel do
    do i = 1, size(a)
      a(i)%values(2) = 10 * a(i)%values(1)
      a(i)%mark = i
    end do
    call check(a, what // ', without a clause')

    !$omp target enter data map(to: a)
    a(2)%values(1) = 7
    !$omp target update to(a)
    !$omp target
    do i = 1, size(a)
      a(i)%values(2) = 10 * merge(a(i)%values(1) - 5, a(i)%values(1), i == 2)
      a(i)%mark = i
    end do
    !$omp end target
    call expect(a(3)%values(2) == 0, what // ', before an update')
    !$omp target update from(a(1:2))
    !$omp target update from(a(3)%values, a(3)%mark)
    !$omp target exit data map(delete: a)
    call check(a, what // ', by updates')

    !$omp target map(a(3)%values)
    a(3)%values(2) = a(3)%values(1)
    !$omp end target
    call expect(a(3)%values(2) == 3, what // ', one element''s component')
  end subroutine

  subroutine not_polymorphic(a)
    type(cell) :: a(0:)
    call fill(a)
    !$omp target
    a(1)%values(2) = a(2)%values(1)
    !$omp end target
    !$omp target map(a(2)%values)
    a(2)%values(2) = 9
    !$omp end target
    call expect(a(1)%values(2) == 3 .and. a(2)%values(2) == 9, 'components of an array')
  end subroutine

  subroutine two_dimensions(a)
    class(cell) :: a(:, :)
    integer :: i
    do i = 1, 2
      call fill(a(:, i))
    end do
    !$omp target
    a(2, 2)%values(2) = a(3, 1)%values(1)
    !$omp end target
    call expect(a(2, 2)%values(2) == 3, 'strides that do not divide each other')
  end subroutine
end module

program main
  use cells
  implicit none
  type(wide_cell) :: wide(5, 2)
  type(site) :: sites(3)
  type(grid) :: mesh, empty
  class(cell), allocatable :: held(:)

  call in_each_way(wide(1:3, 1), 'an extended type')
  call in_each_way(wide(5:1:-2, 1), 'a section')
  call in_each_way(sites%inside, 'a component')
  call not_polymorphic(sites%inside)
  call two_dimensions(wide(1:5:2, :))

  allocate(wide_cell :: held(2:6), mesh%many(3), mesh%one)
  call fill(held)
  call fill(mesh%many)
  mesh%one%values = [4]
  !$omp target map(held(3:4), empty) nowait
  held(4)%values(2) = mesh%many(3)%values(1) + mesh%one%values(1)
  !$omp end target
  !$omp taskwait
  call expect(held(4)%values(2) == 7, 'polymorphic components')
  call finish()
end program
