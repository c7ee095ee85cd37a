! Kernels on the CPU device read and write the host's units, in order with the host's statements.
! on: cpu
! with: expect.f90
program main
  use expectations
  use omp_lib
  implicit none
  character(8) :: lines(7)
  integer :: unit, number, i
  logical :: is_open
  open (newunit=unit, status='scratch')
  write (unit, '(a)') 'first'
  !$omp target map(from: is_open)
  inquire (unit, opened=is_open)
  write (unit, '(a, l1)') 'device', .not. omp_is_initial_device()
  open (11, status='scratch', form='unformatted')
  write (11) 42
  !$omp end target
  !$omp target parallel do
  do i = 1, 4
    write (unit, '(a)') 'thread'
  end do
  write (unit, '(a)') 'last'
  rewind (unit)
  read (unit, '(a)') lines
  call expect(is_open, 'the unit is open in a kernel')
  call expect(all(lines == [character(8) :: 'first', 'deviceT', ('thread', i=1, 4), 'last']), &
              'the order of the lines')
  rewind (11)
  !$omp target map(from: number)
  read (11) number
  !$omp end target
  call expect(number == 42, 'a unit that a kernel opened')
  call finish()
end program
