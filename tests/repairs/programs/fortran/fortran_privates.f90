! `private` and `firstprivate` on `target` itself, and the scalars of `do concurrent`.
! with: expect.f90
! flags: -fdo-concurrent-to-openmp=device
module privates
  use expectations
  use omp_lib
  implicit none
  type pair
    integer :: a, b(2)
  end type
contains
  subroutine send(array)
    integer :: array(3)
    !$omp target enter data map(to: array)
  end subroutine

  subroutine release(array)
    integer :: array(3)
    !$omp target exit data map(delete: array)
  end subroutine

  subroutine on_target(shaped, text, n)
    integer :: shaped(0:), n, scalar, scratch, fixed(3), work(n), got(6), implied
    character(*) :: text
    character(3) :: named, unnamed
    complex(8) :: wide
    type(pair) :: both
    integer, allocatable :: owned(:)
    scalar = 1
    scratch = 2
    fixed = 3
    work = 4
    implied = 5
    wide = (6, 7)
    both = pair(8, [9, 10])
    named = 'abc'
    unnamed = 'def'
    owned = [11, 12]
    call send(fixed)
    fixed = 30
    !$omp target firstprivate(scalar, fixed, shaped, wide, both, named) private(scratch, work) nowait
    scratch = scalar + implied
    work(n) = fixed(2) + shaped(1)
    got = [scratch, work(n), int(aimag(wide)), both%b(2), ichar(named(2:2)), ichar(text(2:2))]
    scalar = -1
    implied = -1
    fixed(1) = -1
    shaped(0) = -1
    both%a = -1
    named = 'new'
    unnamed = 'new'
    !$omp end target
    !$omp taskwait
    call release(fixed)
    call expect(all(got == [6, 50, 7, 10, ichar('b'), ichar('y')]), 'values of firstprivate')
    call expect(scalar == 1 .and. scratch == 2 .and. implied == 5 .and. all(fixed == 30) .and. &
                all(work == 4) .and. shaped(0) == 20 .and. both%a == 8 .and. named == 'abc', &
                'the originals of private variables')
    call expect(unnamed == 'new', 'a string with no clause')
    !$omp target firstprivate(owned, text)
    got(1:2) = [owned(2), ichar(text(3:3))]
    owned(1) = -1
    text(1:1) = '!'
    !$omp end target
    call expect(all(got(:2) == [12, ichar('z')]) .and. owned(1) == 11, 'an allocatable, and a string')
  end subroutine

  subroutine combined()
    integer :: i, offset, table(4), got(40)
    offset = 100
    table = [1, 2, 3, 4]
    !$omp target teams distribute parallel do firstprivate(offset, table) num_teams(2) thread_limit(8)
    do i = 1, 40
      got(i) = offset + table(1 + mod(i, 4))
    end do
    call expect(all(got == [(101 + mod(i, 4), i = 1, 40)]), 'firstprivate on a combined construct')
  end subroutine

  subroutine concurrent(a)
    integer :: a(:, :), i, j, total, largest, place, temporary, own, squares(size(a, 1))
    logical :: is_positive
    total = 5
    largest = 0
    is_positive = .true.
    do concurrent (i = 1:size(a, 1), j = 1:size(a, 2)) reduce(+: total) reduce(max: largest) &
        reduce(.and.: is_positive)
      total = total + a(i, j)
      largest = max(largest, a(i, j))
      is_positive = is_positive .and. a(i, j) > 0
    end do
    call expect(total == sum(a) + 5 .and. largest == maxval(a) .and. .not. is_positive, 'reduce')
    place = 0
    own = 7
    do concurrent (i = 1:size(a, 1)) local(own)
      temporary = a(i, 1)
      own = temporary
      if (temporary == 17) place = i
      squares(i) = temporary * own
    end do
    call expect(place == 18 .and. own == 7 .and. all(squares == a(:, 1)**2), 'other scalars')
  end subroutine
end module

program main
  use privates
  integer :: i, shaped(2) = 20
  call on_target(shaped, 'xyz', 5)
  call combined()
  call concurrent(reshape([(i, i = 0, 199)], [100, 2]))
  call finish()
end program
