! The program must stop, because flang would map the first two elements instead of those named.
! stops: linked_section.f90:12): lighter: error: flang 22 misplaces this section
! on: cpu
! levels: -O1
module data
  integer :: a(8)
  !$omp declare target link(a)
end module

program main
  use data
  !$omp target map(a(3:4))
  a(3) = 5
  !$omp end target
end program
