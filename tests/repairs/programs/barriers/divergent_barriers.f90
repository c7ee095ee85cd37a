! All threads encounter the same constructs in the same order, but reach them by different paths.
! with: expect.f90
module rounds
  implicit none
contains
  subroutine add_round(counts, total, round)
    !$omp declare target
    integer :: counts(96), total, round, i
    !$omp do schedule(dynamic, 5)
    do i = 1, 96
      counts(i) = counts(i) + round
    end do
    !$omp do reduction(+: total)
    do i = 1, 96
      total = total + counts(97 - i)
    end do
    !$omp single
    total = total * 2
    !$omp end single
  end subroutine
end module

program divergent_barriers
  use omp_lib
  use expectations
  use rounds
  implicit none
  integer :: counts(96), total, i

  counts = 0
  total = 0
  !$omp target parallel num_threads(96) map(counts, total) private(i)
  do i = 0, 8
    if (mod(i, 3) == mod(omp_get_thread_num(), 3)) call add_round(counts, total, i / 3 + 1)
  end do
  !$omp end target parallel
  call expect(total == 96 * (8 * 1 + 4 * 3 + 2 * 6), 'in different iterations')

  counts = 0
  total = 0
  !$omp target parallel num_threads(96) map(counts, total) private(i)
  if (mod(omp_get_thread_num(), 2) == 0) then
    call add_round(counts, total, 5)
  else
    i = 5
    call add_round(counts, total, i)
  end if
  !$omp end target parallel
  call expect(total == 96 * 10, 'from different callers')
  call finish()
end program
