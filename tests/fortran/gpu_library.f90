! Tests Fortran's run-time library on a GPU, and `ordered`. It exits with status 7.
program gpu_library
  implicit none
  real(8), allocatable :: x(:), y(:)
  integer :: order(70), filled, i
  character(5) :: word
  allocate (x(4), y(4))
  y = [1, 2, 3, 4]
  word = 'abc'
  filled = 0
  !$omp target map(x, y, word)
  x = y
  x(2:4) = x(1:3)
  y = 0.5d0
  print *, 'a', 'b', -1, 2_8**40, word == 'abc', (1.0, 2.5), 0.1, 1d20
  print *, word, x(4:1:-1)
  print *, sum(x), maxval(x), minval(x, mask=x > 1), product(y), dot_product(x, y)
  write (0, *) 'a complaint', 1
  !$omp end target
  !$omp target parallel map(order, filled)
  !$omp do ordered
  do i = 1, 70
    !$omp ordered
    filled = filled + 1
    order(filled) = i
    !$omp end ordered
  end do
  !$omp end target parallel
  if (any(order /= [(i, i=1, 70)])) error stop 'out of order'
  !$omp target
  stop 7
  !$omp end target
  print *, 'not reached'
end program
