! The inquiry functions of ieee_arithmetic answer for the device that runs them.
! on: sm_90 gfx90a
! with: expect.f90
program main
  use, intrinsic :: ieee_arithmetic
  use expectations
  implicit none
  logical :: lacks(5), has(2)
  !$omp target map(from: lacks, has)
  lacks(1) = ieee_support_flag(ieee_overflow)
  lacks(2) = ieee_support_flag(ieee_invalid, 1d0)
  lacks(3) = ieee_support_halting(ieee_divide_by_zero)
  lacks(4) = ieee_support_rounding(ieee_up)
  lacks(5) = ieee_support_standard(1.0)
  has(1) = ieee_support_nan(1.0)
  has(2) = ieee_support_inf(1d0)
  !$omp end target
  call expect(.not. any(lacks), 'what a GPU lacks')
  call expect(all(has), 'what a GPU has')
  call expect(ieee_support_flag(ieee_overflow), 'the host')
  call finish()
end program
