! Checks that a device's intrinsic functions agree with the host's, and that a device ran them.
module maths
contains
  real(8) function mix(i)
    !$omp declare target
    integer, value :: i
    real(8) :: x
    complex(8) :: z
    x = 0.01d0 * i
    z = cmplx(x, 1, 8)
    mix = exp(x) + sin(x) + x**1.5d0 + x**i + log(x) + atan2(x, 2d0) + erf(x) + gamma(x) &
      + tanh(real(x)) + hypot(x, 2d0) + mod(x, 0.123d0) + modulo(-x, 0.123d0) + nint(7.1d0 * x) &
      + abs(exp(z) / z) + erfc_scaled(x) + exponent(x) + fraction(-x) + set_exponent(x, 3) &
      + spacing(x) / epsilon(x) + rrspacing(real(x)) * epsilon(1.0) + spacing(x - x) / tiny(x)
  end function
end module

program main
  use maths
  use omp_lib
  real(8) :: a(64)
  logical :: on_host(64)
  !$omp target teams distribute parallel do map(from: a, on_host)
  do i = 1, 64
    a(i) = mix(i)
    on_host(i) = omp_is_initial_device()
  end do
  if (any(on_host)) error stop 'not offloaded'
  if (.not. all(abs(a - [(mix(i), i = 1, 64)]) < 1d-5)) error stop 'wrong'
  print '(a)', 'right'
end program
