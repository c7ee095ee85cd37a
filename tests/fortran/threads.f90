! Tests parallel regions and their synchronisation on the CPU device. It needs OMP_NUM_THREADS=4.
module slowly
  use omp_lib
  implicit none
contains
  ! Delays the calling thread, so that a thread that fails to wait for it gets ahead.
  subroutine delay(seconds)
    !$omp declare target
    real(8), value :: seconds
    real(8) :: start
    start = omp_get_wtime()
    do while (omp_get_wtime() < start + seconds)
    end do
  end subroutine
end module

program threads
  use checks
  use slowly
  implicit none
  call blocks_are_contiguous()
  call clauses(.false.)
  call a_loop_ends_with_a_barrier()
  call exclusive_constructs()
  call array_reduction()
  call tasks()
  call finish()
contains
  subroutine blocks_are_contiguous()
    integer :: owner(10), i
    !$omp target teams distribute parallel do
    do i = 1, 10
      owner(i) = omp_get_thread_num()
    end do
    call check(all(owner == [0, 0, 0, 1, 1, 1, 2, 2, 3, 3]), 'each thread has one block')
  end subroutine

  subroutine clauses(never)
    logical, value :: never
    integer :: counts(2), count
    !$omp target map(from: counts)
    counts = 0
    !$omp parallel num_threads(70)
    !$omp atomic
    counts(1) = counts(1) + 1
    !$omp end parallel
    !$omp parallel if(never) num_threads(3)
    !$omp atomic
    counts(2) = counts(2) + 1
    !$omp end parallel
    !$omp end target
    call check(all(counts == [70, 1]), 'num_threads and if')
    count = 0
    !$omp target parallel reduction(+: count)
    count = count + 1
    !$omp end target parallel
    call check(count == 4, 'OMP_NUM_THREADS')
  end subroutine

  subroutine a_loop_ends_with_a_barrier()
    integer :: a(8), b(8), i
    a = 0
    !$omp target parallel
    !$omp do
    do i = 1, 8
      if (i == 8) call delay(0.05d0)
      a(i) = i
    end do
    !$omp do
    do i = 1, 8
      b(i) = a(9 - i)
    end do
    !$omp end target parallel
    call check(all(b == [(9 - i, i=1, 8)]), 'a loop ends with a barrier')
  end subroutine

  subroutine exclusive_constructs()
    integer :: counts(5), seen
    counts = 0
    !$omp target parallel private(seen)
    !$omp critical
    seen = counts(1)
    call delay(0.002d0)
    counts(1) = seen + 1
    !$omp end critical
    !$omp barrier
    !$omp single
    counts(2) = counts(2) + counts(1)
    !$omp end single
    !$omp master
    counts(3) = counts(3) + 10 + omp_get_thread_num()
    !$omp end master
    !$omp sections
    counts(4) = counts(4) + 1
    !$omp section
    counts(5) = counts(5) + 2
    !$omp end sections
    !$omp end target parallel
    call check(all(counts == [4, 4, 10, 1, 2]), 'critical, barrier, single, master and sections')
  end subroutine

  subroutine array_reduction()
    integer :: bins(0:4), i
    bins = 1
    !$omp target teams distribute parallel do num_teams(6) reduction(+: bins)
    do i = 1, 1000
      bins(mod(i, 5)) = bins(mod(i, 5)) + 1
    end do
    call check(all(bins == 201), 'a reduction of an array')
  end subroutine

  subroutine tasks()
    integer :: done(20), i
    done = 0
    !$omp target parallel
    !$omp master
    do i = 1, 20
      !$omp task firstprivate(i) shared(done)
      done(i) = done(i) + i
      !$omp end task
    end do
    !$omp end master
    !$omp end target parallel
    call check(all(done == [(i, i=1, 20)]), 'tasks')
  end subroutine
end program
