! Mappers may be recursive, and pointers may form a cycle.
! with: expect.f90
module links
  implicit none
  type link
    integer :: value = 1
    type(link), allocatable :: next
  end type
  type ring
    integer, allocatable :: values(:)
    type(ring), pointer :: next => null()
  end type
end module

program main
  use expectations
  use links
  implicit none
  !$omp declare mapper(link :: each) map(each%value, each%next)
  !$omp declare mapper(deep: link :: each) map(each%value) map(mapper(deep): each%next)
  type(link) :: first
  type(ring), allocatable, target :: only

  allocate(first%next)
  allocate(first%next%next)
  !$omp target map(first)
  first%next%next%value = first%next%next%value + 2
  !$omp end target
  call expect(first%next%next%value == 3, 'the default mapper')

  !$omp target map(mapper(deep): first)
  first%next%next%value = first%next%next%value + 2
  !$omp end target
  call expect(first%next%next%value == 5, 'a mapper that names itself')

  allocate(only)
  only%next => only
  only%values = [1]
  !$omp target map(only)
  only%values(1) = only%values(1) + 3
  !$omp end target
  call expect(only%values(1) == 4, 'a circle of pointers')
  call finish()
end program
