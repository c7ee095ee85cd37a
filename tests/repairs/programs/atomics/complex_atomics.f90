! Atomic operations apply to both parts of a complex number.
! with: expect.f90
program main
  use expectations
  implicit none
  complex(8) :: wide, seen, last
  complex :: narrow
  integer :: i, on_device
  do on_device = 0, 1
    wide = 0
    narrow = 0
    !$omp target teams distribute parallel do map(wide, narrow) if(target: on_device == 1)
    do i = 1, 50
      !$omp atomic
      wide = wide + cmplx(i, 1, 8)
      !$omp atomic
      narrow = narrow + cmplx(1, i)
    end do
    call expect(wide == (1275, 50) .and. narrow == (50, 1275), 'updates')
    !$omp target map(wide, seen, last) if(on_device == 1)
    !$omp atomic capture
    seen = wide
    wide = wide * (0, 1)
    !$omp end atomic
    !$omp atomic read
    last = wide
    !$omp atomic write
    wide = (3, 4)
    !$omp end target
    call expect(seen == (1275, 50) .and. last == (-50, 1275) .and. wide == (3, 4), 'the others')
  end do
  call finish()
end program
