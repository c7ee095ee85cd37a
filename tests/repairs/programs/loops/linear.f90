! A `linear` variable has its value in each iteration, and its last one after the loop.
! with: expect.f90
program main
  use expectations
  implicit none
  integer :: values(20), grid(4, 3), i, k, position, on_device, stride
  integer(8) :: wide
  stride = 3 + command_argument_count()
  do on_device = 0, 1
    position = 0
    !$omp target parallel do linear(position: 2) map(values) num_threads(3) if(target: on_device == 1)
    do i = 1, 20
      position = position + 2
      values(i) = position
    end do
    call expect(all(values == [(2 * i, i = 1, 20)]) .and. position == 40, 'a combined construct')

    wide = 10
    !$omp target map(values, wide) if(on_device == 1)
    !$omp parallel do simd linear(wide: stride) num_threads(3)
    do i = 20, 1, -2
      values(i) = int(wide)
      wide = wide + stride
    end do
    !$omp end target
    call expect(values(20) == 10 .and. values(2) == 37 .and. wide == 40, 'do simd')

    position = 1
    !$omp target parallel map(grid, position) num_threads(5) if(target: on_device == 1)
    call number(grid, position)
    !$omp end target parallel
    call expect(all(grid == reshape([(k, k = 1, 12)], [4, 3])) .and. position == 13, 'collapse')
  end do
  call finish()
end program

subroutine number(grid, next)
  !$omp declare target
  implicit none
  integer :: grid(4, 3), next, i, j
  !$omp do collapse(2) linear(next) schedule(dynamic)
  do j = 1, 3
    do i = 1, 4
      grid(i, j) = next
      next = next + 1
    end do
  end do
end subroutine
