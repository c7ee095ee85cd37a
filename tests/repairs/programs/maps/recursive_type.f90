! A recursive type is mapped to any depth.
! with: expect.f90
module links
  implicit none
  type link
    integer :: value = 1
    type(link), allocatable :: next
  end type
  type node
    integer :: weight = 1
    class(node), allocatable :: children(:)
  end type
  type, extends(node) :: wide_node
    real :: padding(9) = 3
  end type
contains
  recursive integer function total(first) result(sum)
    !$omp declare target
    type(link) :: first
    sum = first%value
    if (allocated(first%next)) sum = sum + total(first%next)
  end function

  recursive integer function weigh(root) result(sum)
    !$omp declare target
    class(node) :: root
    integer :: i
    sum = root%weight
    if (.not. allocated(root%children)) return
    do i = 1, size(root%children)
      sum = sum + weigh(root%children(i))
    end do
  end function
end module

program main
  use expectations
  use links
  implicit none
  type(link) :: first
  type(node) :: root
  integer :: found

  allocate(first%next)
  allocate(first%next%next)
  first%next%next%value = 5
  !$omp target map(from: found)
  found = total(first)
  !$omp end target
  call expect(found == 7, 'a list that only a callee follows')

  !$omp target map(from: found) map(first%next, first%next%next)
  found = total(first)
  !$omp end target
  call expect(found == 7, 'the rest of a variable whose components are named')

  !$omp target data map(first)
  !$omp target
  first%next%next%value = total(first)
  !$omp end target
  call expect(first%next%next%value == 5, 'the host, before the list comes back')
  !$omp end target data
  call expect(first%next%next%value == 7, 'a list in a data region')

  allocate(wide_node :: root%children(3))
  allocate(root%children(2)%children(2))
  allocate(wide_node :: root%children(2)%children(2)%children(4))
  !$omp target map(from: found) map(to: root)
  found = weigh(root)
  !$omp end target
  call expect(found == 10, 'a polymorphic tree')
  call finish()
end program
