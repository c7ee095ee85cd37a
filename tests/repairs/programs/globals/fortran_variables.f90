! Device addresses, common blocks, constants, dependences of data directives, and ieee_arithmetic.
! with: expect.f90 tables.f90
! flags: -g
module variables
  use expectations
  use iso_c_binding
  use omp_lib
  implicit none
contains
  type(c_ptr) function on_device(address)
    type(c_ptr) :: address
    on_device = omp_get_mapped_ptr(address, omp_get_default_device())
    call expect(c_associated(on_device) .and. .not. c_associated(on_device, address), 'is mapped')
  end function

  ! As a library would, which is given only the device's address.
  subroutine add_one(array, count)
    integer :: count, array(count), i
    !$omp target teams distribute parallel do has_device_addr(array)
    do i = 1, count
      array(i) = array(i) + 1
    end do
  end subroutine

  subroutine add_ten(address)
    type(c_ptr) :: address
    integer, pointer :: array(:)
    !$omp target is_device_ptr(address) map(alloc: array)
    call c_f_pointer(address, array, [6])
    array(2) = array(2) + 10
    !$omp end target
  end subroutine

  subroutine dummies(explicit, shaped, sized, n, absent)
    integer :: n
    integer, target :: explicit(0:n), shaped(-1:, :), sized(*)
    integer, optional :: absent(:)
    type(c_ptr) :: want(3)
    want = [on_device(c_loc(explicit)), on_device(c_loc(shaped)), on_device(c_loc(sized))]
    !$omp target data use_device_addr(explicit, shaped, sized, absent)
    call expect(c_associated(want(1), c_loc(explicit)), 'use_device_addr: explicit shape')
    call expect(c_associated(want(2), c_loc(shaped)), 'use_device_addr: assumed shape')
    call expect(c_associated(want(3), c_loc(sized)), 'use_device_addr: assumed size')
    call expect(all(lbound(shaped) == [-1, 1]) .and. size(shaped) == 6, 'its bounds')
    call expect(.not. present(absent), 'use_device_addr: absent')
    call add_one(shaped, 6)
    !$omp target has_device_addr(shaped, explicit)
    shaped(1, 2) = shaped(1, 2) + 100
    explicit(0) = -1
    !$omp end target
    !$omp target
    shaped(0, 2) = shaped(0, 2) + 200
    explicit(1) = -2
    !$omp end target
    !$omp end target data
  end subroutine

  subroutine device_addresses()
    integer, allocatable, target :: owned(:, :), unallocated(:)
    integer, target :: fixed(6), part(10), unmapped(2), scalar
    integer, pointer :: alias(:, :)
    type(c_ptr) :: want, handle, host
    logical :: never, has_run
    allocate (owned(3, 2), source=0)
    alias => owned
    fixed = 0
    !$omp target data map(tofrom: owned, fixed, scalar)
    want = on_device(c_loc(owned))
    host = c_loc(unmapped)
    !$omp target data use_device_addr(owned, alias, unmapped, unallocated)
    call expect(c_associated(want, c_loc(owned)), 'use_device_addr: allocatable')
    call expect(c_associated(want, c_loc(alias)), 'use_device_addr: pointer')
    call expect(c_associated(host, c_loc(unmapped)), 'use_device_addr: not mapped')
    call expect(.not. allocated(unallocated), 'use_device_addr: not allocated')
    call add_one(owned, size(owned))
    !$omp target has_device_addr(owned)
    owned(1, 1) = 50
    !$omp end target
    !$omp end target data
    !$omp target data use_device_ptr(owned)
    call expect(c_associated(want, c_loc(owned)), 'use_device_ptr: allocatable')
    !$omp end target data
    call dummies(fixed, owned, fixed, 5)

    handle = c_loc(owned)
    !$omp target data use_device_ptr(handle)
    call expect(c_associated(want, handle), 'use_device_ptr: c_ptr')
    call add_ten(handle)
    !$omp end target data
    call expect(c_associated(handle, c_loc(owned)), 'the c_ptr afterwards')
    want = on_device(c_loc(scalar))
    !$omp target data use_device_addr(scalar)
    call expect(c_associated(want, c_loc(scalar)), 'use_device_addr: scalar')
    !$omp end target data
    never = command_argument_count() > 9
    has_run = .false.
    !$omp target data use_device_addr(owned) if(never)
    has_run = c_associated(handle, c_loc(owned))
    !$omp end target data
    call expect(has_run, 'use_device_addr with a false if')
    !$omp end target data
    call expect(all(pack(owned, .true.) == [51, 12, 2, 2, 202, 102]), 'stores by device address')
    call expect(all(fixed(:2) == [-1, -2]), 'has_device_addr: explicit shape')

    part = 0
    !$omp target data map(tofrom: part(5:8)) use_device_addr(part)
    call add_one(part(5), 4)
    !$omp end target data
    call expect(all(part(5:8) == 1) .and. sum(part) == 4, 'use_device_addr: partly mapped')
  end subroutine

  subroutine shared_storage()
    real(8) :: step
    integer :: marks(3), last, words(4), halves(2, 2)
    integer, save :: saved(4), tail(2)
    common /clock/ step, marks, last
    equivalence (words, halves), (saved(3), tail)
    step = 7
    marks = 0
    last = 5
    !$omp target map(to: step) map(tofrom: marks)
    marks(2) = int(step) + last
    !$omp end target
    call expect(all(marks == [0, 12, 0]), 'variables of a common block')
    !$omp target map(tofrom: /clock/)
    last = marks(2) + 1
    step = 2
    !$omp end target
    call expect(last == 13 .and. step == 2, 'a whole common block')
    !$omp target enter data map(to: /clock/)
    !$omp target
    marks(3) = 9
    !$omp end target
    !$omp target update from(/clock/)
    !$omp target exit data map(delete: /clock/)
    call expect(marks(3) == 9, 'update of a common block')
    words = 1
    saved = 2
    !$omp target
    words(4) = 6
    halves(1, 1) = words(2) + 2
    tail(2) = saved(1) + 5
    !$omp end target
    call expect(all(words == [3, 1, 1, 6]) .and. all(saved == [2, 2, 2, 7]), 'equivalence')
  end subroutine

  subroutine constants()
    use tables
    integer, parameter :: own(4) = [1000, 2000, 3000, 4000]
    integer :: i, got(4), want(4)
    !$omp target teams distribute parallel do map(from: got)
    do i = 1, 4
      got(i) = primes(i - 1) * prime(4 - i) + own(i) + ichar(digits_of_e(i:i)) + &
               int(10 * weights(1 + mod(i, 2), 2)) + corners(1 + mod(i, 2))%y
    end do
    want = [(primes(i - 1) * prime(4 - i) + own(i) + ichar(digits_of_e(i:i)) + &
             int(10 * weights(1 + mod(i, 2), 2)) + corners(1 + mod(i, 2))%y, i = 1, 4)]
    call expect(all(got == want), 'named constants')
  end subroutine

  subroutine dependences(shaped)
    integer :: shaped(:, :), v(50), token, round, i
    v = 0
    shaped = 0
    !$omp target enter data map(to: v, shaped) depend(out: token) nowait
    do round = 1, 3
      !$omp target teams distribute parallel do depend(inout: token) nowait
      do i = 1, 50
        v(i) = v(i) + round
        if (i <= 3) shaped(i, :) = round
      end do
      !$omp target update from(v(round:round), shaped(round, :)) depend(inout: token) nowait
    end do
    !$omp target update from(v(50:50)) depend(in: token)
    call expect(all(v(:4) == [1, 3, 6, 0]) .and. v(50) == 6, 'depend on update')
    call expect(all(shaped(:, 2) == [1, 2, 3]), 'depend on an update of rows')
    !$omp target exit data map(from: v, shaped) depend(inout: token) nowait
    !$omp taskwait
    call expect(all(v == 6) .and. all(shaped == 3), 'depend on exit data')
    !$omp target enter data map(to: v) nowait
    !$omp taskwait
    v = 0
    do round = 1, 3
      !$omp target update from(v(round:round)) nowait
    end do
    !$omp taskwait
    !$omp target exit data map(delete: v)
    call expect(sum(v) == 18, 'nowait alone')
  end subroutine

  logical function is_usable(x)
    use, intrinsic :: ieee_arithmetic
    real(8) :: x
    !$omp declare target
    is_usable = ieee_is_finite(x) .and. ieee_class(x) /= ieee_positive_zero
  end function

  subroutine ieee()
    use, intrinsic :: ieee_arithmetic
    real(8) :: v(6)
    logical :: is_nan(6), usable(6)
    integer :: i
    v = [1d0, 0d0, -2d0, ieee_value(1d0, ieee_quiet_nan), 2.5d0, 3d0]
    !$omp target
    v(1) = ieee_value(v(1), ieee_positive_inf)
    v(3) = ieee_copy_sign(v(3), 1d0)
    v(5) = ieee_max_num(v(4), v(5))
    v(6) = ieee_next_after(v(6), 4d0)
    do i = 1, 6
      is_nan(i) = ieee_is_nan(v(i))
      usable(i) = is_usable(v(i))
    end do
    !$omp end target
    call expect(count(is_nan) == 1 .and. is_nan(4), 'ieee_is_nan')
    call expect(all(usable .eqv. [.false., .false., .true., .false., .true., .true.]), 'ieee_class')
    call expect(v(3) == 2 .and. v(5) == 2.5d0 .and. v(6) == nearest(3d0, 1d0), 'ieee functions')
  end subroutine
end module

program main
  use variables
  integer :: matrix(3, 2)
  call device_addresses()
  call shared_storage()
  call constants()
  call dependences(matrix)
  call ieee()
  call finish()
end program
