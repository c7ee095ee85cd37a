! A GPU cannot copy a variable that has a descriptor from one thread to the others.
! on: sm_90
! refused: pass the values through a shared variable
subroutine fill(count, total)
  !$omp declare target
  implicit none
  integer :: count, total, values(count)
  !$omp single ! refused
  values = 1
  !$omp end single copyprivate(values)
  total = sum(values)
end subroutine

program main
end program
