! A GPU cannot copy allocatable components, and must not copy their addresses instead.
! stops: line 12: on a GPU, assign this derived type's components one by one
! on: sm_90 gfx90a
! levels: -O1
program main
  implicit none
  type list
    integer, allocatable :: items(:)
  end type
  type(list) :: old(2), new(2)
  !$omp target map(old, new)
  new = old
  !$omp end target
end program
