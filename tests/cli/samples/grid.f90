! flang makes symbols for the string and the derived type here, which inspect must leave out.
module grid
  type point
    real :: x = 1
  end type
  real :: weights(4)
  !$omp declare target(weights)
contains
  subroutine relax()
    type(point) :: corner
    !$omp target map(corner)
    weights(1) = corner%x
    print *, 'relaxed', corner
    !$omp end target
  end subroutine
end module

program main
  use grid
  call relax()
end program
