! A team's own code calls a procedure of another file that makes tasks and regions.
! with: expect.f90 team_callees.f90
program main
  use expectations
  use team_callees
  implicit none
  integer :: counter, i, on_device
  do on_device = 0, 1
    counter = 0
    !$omp target teams distribute num_teams(1) thread_limit(2) map(counter) if(on_device == 1)
    do i = 1, 3
      call add_six(counter, .false.)
    end do
    call expect(counter == 18, 'the count')
  end do
  call finish()
end program
