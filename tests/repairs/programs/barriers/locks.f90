! Threads wait for each other's locks, in loops, in `critical` and in a recursion.
! on: sm_90 gfx90a
! with: expect.f90
module locking
  use omp_lib
  implicit none
contains
  recursive subroutine add_nested(lock, count, depth)
    !$omp declare target
    integer(omp_nest_lock_kind) :: lock
    integer :: count
    integer, value :: depth
    call omp_set_nest_lock(lock)
    if (depth > 0) call add_nested(lock, count, depth - 1)
    count = count + depth
    call omp_unset_nest_lock(lock)
  end subroutine
end module

program locks
  use expectations
  use locking
  implicit none
  integer(omp_lock_kind) :: simple(2)
  integer(omp_nest_lock_kind) :: nestable
  integer :: counts(4), word, seen, i

  counts = 0
  word = 0
  !$omp target data map(counts, word) map(alloc: simple, nestable)
  !$omp target map(alloc: simple, nestable)
  call omp_init_lock(simple(1))
  call omp_init_lock(simple(2))
  call omp_init_nest_lock(nestable)
  !$omp end target

  !$omp target teams distribute parallel do num_teams(2) thread_limit(70) map(alloc: simple, nestable)
  do i = 1, 150
    call omp_set_lock(simple(1))
    do while (.not. omp_test_lock(simple(2)))
    end do
    call omp_unset_lock(simple(1))
    counts(1) = counts(1) + 1
    call omp_unset_lock(simple(2))
    call add_nested(nestable, counts(2), mod(i, 3))
  end do

  !$omp target map(alloc: simple) map(word)
  !$omp parallel num_threads(20) private(seen)
  !$omp do schedule(dynamic)
  do i = 1, 30
    !$omp critical
    call omp_set_lock(simple(1))
    !$omp end critical
    counts(3) = counts(3) + 1
    call omp_unset_lock(simple(1))
  end do
  seen = 1
  do while (seen /= 0)
    !$omp atomic capture seq_cst
    seen = word
    word = 1
    !$omp end atomic
  end do
  counts(4) = counts(4) + 1
  !$omp atomic write seq_cst
  word = 0
  !$omp end parallel
  !$omp end target
  !$omp end target data
  call expect(counts(1) == 150, 'two locks')
  call expect(counts(2) == 200, 'a nestable lock in a recursion')
  call expect(counts(3) == 30, 'a lock from critical')
  call expect(counts(4) == 20, 'an exchange')
  call finish()
end program
