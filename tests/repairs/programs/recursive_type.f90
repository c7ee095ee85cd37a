! flang's mapper for a type that holds itself has no end.
! refused: map the components
program main
  type link
    integer :: value
    type(link), allocatable :: next
  end type
  type(link) :: first
  !$omp target map(first) ! refused
  first%value = 1
  !$omp end target
end program
