! Two declared reductions of one name are refused: flang would use the first for both variables.
! refused: give each its own name
! levels: -O1
! on: cpu
subroutine total(x)
  integer :: x
  !$omp declare reduction(merge : integer : omp_out = omp_out + omp_in) initializer(omp_priv = 0)
  !$omp target parallel reduction(merge: x)
  x = x + 1
  !$omp end target parallel
end subroutine

subroutine largest(x)
  integer :: x
  !$omp declare reduction(merge : integer : omp_out = max(omp_out, omp_in)) initializer(omp_priv = 0) ! refused
  !$omp target parallel reduction(merge: x)
  x = 1
  !$omp end target parallel
end subroutine
