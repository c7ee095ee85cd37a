! Tests C and Fortran in one image for the CPU device. It needs KMP_TEAMS_THREAD_LIMIT of 2 or more.
program mixed
  use checks
  implicit none
  interface
    integer function sum_of_team_numbers() bind(c)
    end function
    integer function digits_in_order() bind(c)
    end function
  end interface
  integer :: digits(2), i
  !$omp target
  !$omp parallel do num_threads(1)
  do i = 1, 2
    digits(i) = digits_in_order()
  end do
  !$omp end target
  call check(all(digits == 123456789), 'an ordered loop in C, inside a loop in Fortran')
  call check(sum_of_team_numbers() == 41, 'a kernel in C after one in Fortran')
  call finish()
end program
