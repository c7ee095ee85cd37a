! The CPU device runs the final procedures of a kernel's variables.
! on: cpu
! with: expect.f90
module guards
  implicit none
  type guard
    integer, pointer :: count => null()
  contains
    final :: release
  end type
  type holder
    type(guard) :: inner
  end type
contains
  subroutine release(self)
    type(guard), intent(inout) :: self
    if (associated(self%count)) self%count = self%count + 1
  end subroutine

  subroutine use_guards(count)
    integer, target :: count
    type(holder) :: local
    type(holder), allocatable :: on_heap
    local%inner%count => count
    allocate (on_heap)
    on_heap%inner%count => count
    deallocate (on_heap)
  end subroutine
end module

program main
  use expectations
  use guards
  implicit none
  integer, target :: count
  count = 0
  !$omp target map(count)
  call use_guards(count)
  !$omp end target
  call expect(count == 2, 'the count')
  call finish()
end program
