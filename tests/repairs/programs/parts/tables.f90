! Constants, for kernels in another file.
module tables
  implicit none
  type point
    integer :: x, y
  end type
  integer, parameter :: primes(0:3) = [2, 3, 5, 7]
  real(8), parameter :: weights(2, 2) = reshape([0.5d0, 1d0, 2d0, 4d0], [2, 2])
  character(*), parameter :: digits_of_e = '2718'
  type(point), parameter :: corners(2) = [point(1, 2), point(3, 4)]
contains
  integer function prime(i)
    integer, value :: i
    !$omp declare target
    prime = primes(i)
  end function
end module
