! A device has no access to the host-associated variables of an internal procedure.
! refused: uses `factor` of the enclosing procedure
subroutine outer(factor, result)
  integer :: factor, result
  !$omp target map(result)
  result = first(result) ! refused
  !$omp end target
contains
  integer function first(n)
    first = second(n) + 1
  end function

  integer function second(n)
    second = n * factor
  end function
end subroutine
