! A simd loop's reduced and private arrays lose no update, and a thread's own variable takes atomics.
! levels: -O2
program simd_privates
  implicit none
  integer :: keys(256), counts(3), scratch(2), picked(256), i, n
  real :: own(2), totals(4)
  n = 256 + command_argument_count()
  keys = [((i - 1) / 16, i = 1, 256)]
  counts = 0
  !$omp target map(to: keys) map(counts) map(from: picked)
  !$omp simd reduction(+: counts) simdlen(4)
  do i = 1, n
    counts(mod(keys(i), 3) + 1) = counts(mod(keys(i), 3) + 1) + 1
  end do
  !$omp simd private(scratch) simdlen(4)
  do i = 1, n
    scratch(mod(keys(i), 2) + 1) = i
    scratch(2 - mod(keys(i), 2)) = -i
    picked(i) = scratch(mod(keys(i) / 2, 2) + 1)
  end do
  !$omp end target
  if (any(counts /= [96, 80, 80])) error stop 'the reduction'
  if (any(abs(picked) /= [(i, i = 1, 256)])) error stop 'the private array'

  !$omp target teams distribute parallel do private(own) map(to: keys) map(from: totals)
  do i = 1, 4
    own = 3
    !$omp atomic
    own(keys(i) + 1) = own(keys(i) + 1) * real(i)
    totals(i) = own(1)
  end do
  if (any(totals /= [3, 6, 9, 12])) error stop 'the atomic'
end program
