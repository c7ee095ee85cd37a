! A region calls internal procedures, while another of them uses host-associated variables.
subroutine outer(shaped, text)
  implicit none
  integer :: shaped(:), results(4), i
  character(*) :: text
  real, allocatable :: grown(:)
  grown = [1.5]
  !$omp target teams distribute parallel do map(from: results)
  do i = 1, 4
    results(i) = twice(i)
  end do
  call check()
contains
  recursive integer function factorial(n) result(product)
    integer, value :: n
    product = 1
    if (n > 1) product = n * factorial(n - 1)
  end function

  integer function twice(n)
    integer :: n
    !$omp declare target
    twice = 2 * factorial(n)
  end function

  subroutine check()
    integer :: again
    !$omp target map(from: again)
    again = twice(3)
    !$omp end target
    if (any(results /= shaped) .or. again /= 12 .or. text /= 'ab' .or. grown(1) /= 1.5) error stop 'wrong'
  end subroutine
end subroutine

program main
  interface
    subroutine outer(shaped, text)
      integer :: shaped(:)
      character(*) :: text
    end subroutine
  end interface
  call outer([2, 4, 12, 48], 'ab')
end program
