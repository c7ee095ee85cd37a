! Tests statements that need Fortran's run-time library, on the CPU device. It exits with status 7.
! Plain flang gives the device its own copy of that library, so only flushing orders the output.
program statements
  use omp_lib
  implicit none
  character(8) :: text
  integer :: i
  print '(a)', 'first on the host'
  flush (6)
  !$omp target
  print '(a,l1)', 'then on a device: ', .not. omp_is_initial_device()
  flush (6)
  !$omp end target
  print '(a)', 'on the host again'
  flush (6)
  !$omp target parallel do
  do i = 1, 4
    print '(a)', 'a whole line'
    flush (6)
  end do
  !$omp target map(from: text)
  block
    real(8), allocatable :: scratch(:)
    allocate (scratch(100))
    scratch = exp(0d0*omp_get_wtime())
    write (text, '(i0)') nint(sum(scratch))
  end block
  !$omp end target
  print '(2a)', 'sum ', trim(text)
  flush (6)
  !$omp target
  print '(a)', 'stopping'
  stop 7
  !$omp end target
  print '(a)', 'not reached'
end program
