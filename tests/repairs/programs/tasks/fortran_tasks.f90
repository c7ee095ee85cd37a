! A task shares what its threads share, and may depend on what is mapped.
! with: expect.f90
module work
  use expectations
  implicit none
contains
  subroutine without_clauses(shaped, grown)
    integer :: shaped(:), fixed(0:3), scalar, own, named, i
    integer, allocatable :: grown(:)
    character(2) :: text
    fixed = 0
    scalar = 0
    named = 5
    text = 'no'
    !$omp target parallel num_threads(2) map(shaped, grown, fixed, scalar, named, text) private(own)
    own = 7
    !$omp single
    !$omp task firstprivate(named)
    shaped(1) = named
    grown(1) = own
    fixed(0) = 3
    text = 'ok'
    named = 0
    own = 0
    !$omp end task
    !$omp taskwait
    scalar = own
    !$omp taskloop
    do i = 2, 4
      shaped(i) = 1
      grown(i) = 1
      fixed(i - 1) = 1
    end do
    !$omp end single
    !$omp end target parallel
    call expect(all([sum(shaped), sum(grown), sum(fixed), scalar, named] == [8, 10, 6, 7, 5]) .and. &
               text == 'ok', 'target parallel')
    !$omp target teams distribute parallel do num_teams(2) map(fixed)
    do i = 0, 3
      !$omp task
      fixed(i) = 2 * i
      !$omp end task
    end do
    call expect(all(fixed == [0, 2, 4, 6]), 'distribute parallel do')
  end subroutine

  subroutine private_allocatable(shaped, grown)
    integer :: shaped(:), sums(4), i
    integer, allocatable :: grown(:)
    shaped = [1, 2, 3, 4]
    grown = 10 * shaped
    !$omp target parallel num_threads(2) map(from: sums)
    !$omp single
    !$omp taskloop firstprivate(shaped, grown)
    do i = 1, 4
      shaped(i) = shaped(i) + grown(i)
      sums(i) = shaped(i)
    end do
    !$omp end single
    !$omp end target parallel
    call expect(all([sums, shaped] == [11, 22, 33, 44, 1, 2, 3, 4]), 'taskloop')
  end subroutine

  subroutine mapped_dependences(shaped)
    integer :: shaped(:), fixed(2), value
    value = 1
    !$omp target parallel num_threads(2) map(value, fixed, shaped)
    !$omp single
    !$omp task depend(inout: value) depend(out: fixed, shaped)
    value = value + 2
    !$omp end task
    !$omp task depend(inout: value) depend(in: fixed(1), shaped(2:3))
    value = value * 10
    !$omp end task
    !$omp end single
    !$omp end target parallel
    call expect(value == 30, 'depend')
  end subroutine
end module

program main
  use work
  integer :: plain(4) = 0
  integer, allocatable :: grown(:)
  grown = plain
  call without_clauses(plain, grown)
  call private_allocatable(plain, grown)
  call mapped_dependences(plain)
  call finish()
end program
