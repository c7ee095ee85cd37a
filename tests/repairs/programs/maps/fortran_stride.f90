! A strided update is refused, because flang would copy every element of the range.
! refused: flang loses the stride in from(b,a(::2))
! on: cpu
! levels: -O2
program main
  integer :: a(10), b(2, 2)
  !$omp target update to(a(1:4:1), b(:, size(a(1:4:2))))
  !$omp target update from(b, a(::2)) ! refused
end program
