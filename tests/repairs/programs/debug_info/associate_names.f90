! A kernel may give its variables other names, with debug information too.
! with: expect.f90
! flags: -g
program main
  use expectations
  implicit none
  integer :: total, values(3), factor
  values = [1, 2, 3]
  factor = 10
  !$omp target map(total, values) firstprivate(factor)
  associate (t => total, v => values, f => factor)
    associate (again => t)
      again = f * sum(v)
    end associate
    v(2) = 0
  end associate
  !$omp end target
  call expect(total == 60 .and. values(2) == 0, 'the variables')
  call finish()
end program
