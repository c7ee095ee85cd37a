! Sections and elements of every kind of array, in each clause that maps or moves data.
! with: expect.f90
! levels: -O0 -O2
module sections
  use expectations
  use iso_c_binding
  use omp_lib
  implicit none
  type holder
    integer :: before
    integer :: fixed(4, 3), shifted(0:3, 2:4)
    integer, allocatable :: owned(:, :, :)
  end type
  type shape
    integer :: sides
  end type
  type, extends(shape) :: solid
    integer :: faces
  end type
contains
  ! The device's copy of the storage gets 1, 2, 3 and so on, and the host's 0.
  subroutine number(storage, count)
    integer :: storage(count), count, i
    storage = 0
    !$omp target
    do i = 1, count
      storage(i) = i
    end do
    !$omp end target
  end subroutine

  function numbers() result(array)
    integer :: array(-1:3, 2:5, 0:2), i
    array = reshape([(i, i = 1, 60)], [5, 4, 3])
  end function

  ! What the updates in each of the next few routines should bring back.
  subroutine expect_updates(array, what)
    integer :: array(-1:3, 2:5, 0:2), want(-1:3, 2:5, 0:2), whole(-1:3, 2:5, 0:2)
    character(*) :: what
    whole = numbers()
    want = 0
    want(2, 4, 1) = whole(2, 4, 1)
    want(0:2, 3, 2) = whole(0:2, 3, 2)
    want(3, :, 0) = whole(3, :, 0)
    want(-1:0, 4:5, 1:2) = whole(-1:0, 4:5, 1:2)
    want(:, 2, 1:2) = whole(:, 2, 1:2)
    call expect(all(array == want), what)
  end subroutine

  subroutine update_explicit(a, n, m)
    integer :: n, m, a(-1:n, 2:m, 0:2)
    call number(a, 60)
    !$omp target update from(a(2, 4, 1), a(0:2, 3, 2))
    !$omp target update from(a(n, :, 0), a(:0, 4:m, 1:), a(:, 2, 1:2), a(n:1, 2, 0))
    call expect_updates(a, 'explicit shape')
  end subroutine

  subroutine update_assumed_size(a, n)
    integer :: n, a(-1:n, 2:5, 0:*)
    call number(a, 60)
    !$omp target update from(a(2, 4, 1), a(0:2, 3, 2), a(n, :, 0), a(:0, 4:5, 1:2), a(:, 2, 1:2))
    call expect_updates(a, 'assumed size')
  end subroutine

  subroutine update_assumed_shape(a, absent)
    integer :: a(-1:, 2:, 0:)
    integer, optional :: absent(:, :)
    call number(a, 60)
    !$omp target update from(a(2, 4, 1), a(0:2, 3, 2), a(3, :, 0), a(:0, 4:, 1:), a(:, 2, 1:2), absent)
    call expect_updates(a, 'assumed shape')
  end subroutine

  subroutine updates()
    integer :: fixed(-1:3, 2:5, 0:2)
    integer, allocatable, target :: a(:, :, :)
    integer, pointer :: p(:, :, :), line(:)
    type(holder) :: s
    allocate (a(-1:3, 2:5, 0:2), s%owned(-1:3, 2:5, 0:2))
    p => a
    !$omp target data map(alloc: fixed, a, s%owned)
    call number(fixed, 60)
    !$omp target update from(fixed(2, 4, 1), fixed(0:2, 3, 2), fixed(3, :, 0))
    !$omp target update from(fixed(:0, 4:, 1:), fixed(:, 2, 1:2))
    call expect_updates(fixed, 'constant shape')
    call update_explicit(fixed, 3, 5)
    call update_assumed_size(fixed, 3)
    call update_assumed_shape(fixed)
    call number(a, 60)
    !$omp target update from(a(2, 4, 1), a(0:2, 3, 2), a(3, :, 0), a(:0, 4:, 1:), a(:, 2, 1:2))
    call expect_updates(a, 'allocatable')
    call number(a, 60)
    !$omp target update from(p(2, 4, 1), p(0:2, 3, 2), p(3, :, 0), p(:0, 4:, 1:), p(:, 2, 1:2))
    call expect_updates(a, 'pointer')
    call number(s%owned, 60)
    !$omp target update from(s%owned(2, 4, 1))
    !$omp target update from(s%owned(0:2, 3, 2))
    !$omp target update from(s%owned(3, :, 0))
    !$omp target update from(s%owned(:0, 4:, 1:))
    !$omp target update from(s%owned(:, 2, 1:2))
    call expect_updates(s%owned, 'allocatable component')

    call number(a, 60)
    line => a(3:-1:-2, 3, 1)
    !$omp target update from(line)
    call expect(all(line == [30, 28, 26]) .and. count(a /= 0) == 3, 'pointer with a stride')
    a = -1
    !$omp target update to(a(1, 2:3, :))
    !$omp target update from(a)
    call expect(all(a(1, 2:3, :) == -1) .and. count(a == -1) == 6, 'update to')
    !$omp end target data
  end subroutine

  subroutine components()
    type(holder) :: s, grid(2, 3)
    s%fixed = 0
    s%shifted = 0
    !$omp target data map(to: s%fixed, s%shifted)
    call number(s%fixed, 12)
    call number(s%shifted, 12)
    !$omp target update from(s%fixed(2, :), s%shifted(1, 3:4))
    !$omp end target data
    call expect(all(s%fixed(2, :) == [2, 6, 10]) .and. count(s%fixed /= 0) == 3, 'component')
    call expect(all(s%shifted(1, 3:4) == [6, 10]) .and. count(s%shifted /= 0) == 2, 'its bounds')
    !$omp target map(tofrom: s%shifted(:, 3))
    s%shifted(2, 3) = s%shifted(1, 3) + 1
    !$omp end target
    call expect(s%shifted(2, 3) == 7, 'section of a component with bounds')
    grid(2, 3)%fixed = 4
    !$omp target map(tofrom: grid(2, 3)%fixed)
    grid(2, 3)%fixed(1, 2) = grid(2, 3)%fixed(1, 1) + 1
    !$omp end target
    call expect(grid(2, 3)%fixed(1, 2) == 5, 'component of an element')
  end subroutine

  logical function is_mapped(element)
    integer, target :: element
    is_mapped = omp_target_is_present(c_loc(element), omp_get_default_device()) /= 0
  end function

  subroutine map_dummies(a, b, n)
    integer :: n, a(-1:, 2:, 0:), b(-1:n, 2:5, 0:*)
    !$omp target map(tofrom: a(0:2, 4, 2), b(:, 3:4, 1))
    a(1, 4, 2) = a(0, 4, 2) + a(2, 4, 2) + 1000
    b(n, 4, 1) = -b(-1, 3, 1)
    !$omp end target
    call expect(a(1, 4, 2) == 1106 .and. b(n, 4, 1) == -26, 'map of dummy arguments')
  end subroutine

  subroutine double_all(a)
    integer :: a(:, :), i
    !$omp target teams distribute parallel do
    do i = 1, size(a, 2)
      a(:, i) = 2 * a(:, i)
    end do
  end subroutine

  subroutine maps()
    integer, allocatable :: a(:, :, :), b(:, :, :), want(:, :, :)
    allocate (a(-1:3, 2:5, 0:2), b(-1:3, 2:5, 0:2), want(-1:3, 2:5, 0:2), source=numbers())
    !$omp target enter data map(to: a(0:2, 3, 2))
    call expect(is_mapped(a(0, 3, 2)) .and. is_mapped(a(2, 3, 2)), 'enter data')
    call expect(.not. (is_mapped(a(-1, 3, 2)) .or. is_mapped(a(3, 3, 2))), 'no more than that')
    a(:, 3, 2) = 0
    !$omp target exit data map(from: a(0:2, 3, 2))
    call expect(all(a(:, 3, 2) == [0, 47, 48, 49, 0]), 'exit data')
    call map_dummies(a, b, 3)
    a = want
    call double_all(a(3:-1:-2, 3, :))
    want(3:-1:-2, 3, :) = 2 * want(3:-1:-2, 3, :)
    call expect(all(a == want), 'a dummy argument with strides')
  end subroutine

  subroutine strings(given, list, n)
    integer :: n
    character(*) :: given, list(:)
    character(n) :: local(2, 2)
    character(:), allocatable :: owned
    character(4) :: short
    character(20) :: long
    local = 'abcdef'
    owned = 'deferred'
    short = 'old'
    long = 'old'
    !$omp target map(tofrom: list(2:3))
    short = given(2:5)
    long(17:20) = list(3)
    list(2) = local(2, 2)(3:6)
    local(1, 2) = owned(3:8)
    owned(8:8) = '!'
    !$omp end target
    call expect(short == 'onst' .and. long == 'old             cccc', 'strings with no clause')
    call expect(all(list == ['aaaa', 'cdef', 'cccc']), 'section of strings')
    call expect(local(1, 2) == 'ferred' .and. owned == 'deferre!', 'strings of variable length')
    call shout(short)
    call expect(short == 'ons!', 'dummy string with no clause')
  end subroutine

  subroutine shout(text)
    character(*) :: text
    !$omp target
    text(len(text):) = '!'
    !$omp end target
  end subroutine

  subroutine polymorphic()
    class(shape), allocatable :: shapes(:)
    allocate (shapes(4), source=solid(3, 6))
    !$omp target map(tofrom: shapes)
    shapes(4)%sides = shapes(3)%sides + 1
    !$omp end target
    call expect(shapes(4)%sides == 4, 'polymorphic array')
  end subroutine
end module

program main
  use sections
  character(4) :: list(3) = ['aaaa', 'bbbb', 'cccc']
  call updates()
  call components()
  call maps()
  call strings('constant', list, 6)
  call polymorphic()
  call finish()
end program
