! Tests descriptors, derived types, device variables and data constructs, on any device.
module model
  implicit none
  type field
    integer :: scale
    real(8), allocatable :: values(:)
  end type
  integer :: bias = 1
  !$omp declare target(bias)
contains
  integer function biased(x)
    !$omp declare target
    integer, value :: x
    biased = x + bias
  end function
end module

program data
  use checks
  use model
  implicit none
  call allocatable_bounds()
  call pointers_and_sections()
  call derived_types()
  call device_variables()
  call separate_memory()
  call deferred_regions()
  call finish()
contains
  subroutine allocatable_bounds()
    integer, allocatable :: a(:, :)
    integer :: bounds(4), round, i, j
    do round = 1, 2
      allocate (a(-round:4, 3:3 + 5*round))
      !$omp target teams distribute parallel do collapse(2) map(from: a)
      do j = 3, 3 + 5*round
        do i = -round, 4
          a(i, j) = 100*j + i
        end do
      end do
      !$omp target map(to: a) map(from: bounds)
      bounds(1) = lbound(a, 1)
      bounds(2) = ubound(a, 2)
      bounds(3) = size(a)
      bounds(4) = a(-round, 4)
      !$omp end target
      call check(all(bounds == [-round, 3 + 5*round, size(a), 400 - round]) .and. &
                 a(4, 3 + 5*round) == 304 + 500*round, 'an allocatable array keeps its bounds')
      deallocate (a)
    end do
  end subroutine

  subroutine double(x)
    integer :: x(:), i
    !$omp target teams distribute parallel do map(x)
    do i = 1, size(x)
      x(i) = 2*x(i)
    end do
  end subroutine

  subroutine pointers_and_sections()
    integer, target :: whole(20)
    integer, pointer :: part(:)
    integer :: i
    whole = 1
    part => whole(6:15)
    !$omp target teams distribute parallel do map(part(3:8))
    do i = 3, 8
      part(i) = part(i) + i
    end do
    call check(all(whole == [(merge(i - 4, 1, i >= 8 .and. i <= 13), i=1, 20)]) .and. &
               associated(part, whole(6:15)), 'a section of a pointer')
    whole = 1
    call double(whole(11:))
    call check(all(whole(:10) == 1) .and. all(whole(11:) == 2), 'an assumed-shape argument')
  end subroutine

  subroutine derived_types()
    type(field) :: f
    integer :: i
    f%scale = 3
    f%values = [(i, i=1, 50)]
    !$omp target teams distribute parallel do map(to: f%scale) map(f%values)
    do i = 1, 50
      f%values(i) = f%scale*f%values(i)
    end do
    call check(all(f%values == [(3*i, i=1, 50)]), 'an allocatable component')
  end subroutine

  subroutine device_variables()
    integer :: before, after
    bias = 20
    !$omp target map(from: before)
    before = biased(5)
    !$omp end target
    !$omp target update to(bias)
    !$omp target map(from: after)
    after = biased(5)
    !$omp end target
    call check(before == 6 .and. after == 25, 'declare target')
  end subroutine

  subroutine separate_memory()
    integer, allocatable :: a(:)
    allocate (a(64), source=1)
    !$omp target enter data map(to: a)
    call double(a)
    call check(all(a == 1), 'the host does not see a present array change')
    !$omp target update from(a(1:8))
    call check(all(a(:8) == 2) .and. all(a(9:) == 1), 'target update of a section')
    a(64) = 10
    !$omp target update to(a(64:64))
    call double(a)
    !$omp target exit data map(from: a)
    call check(all(a(:63) == 4) .and. a(64) == 20, 'enter and exit data')
  end subroutine

  subroutine deferred_regions()
    integer :: a(100), round, i
    a = 0
    do round = 1, 3
      !$omp target teams distribute parallel do nowait depend(inout: a) map(a)
      do i = 1, 100
        a(i) = 2*a(i) + i
      end do
    end do
    !$omp taskwait
    call check(all(a == [(7*i, i=1, 100)]), 'nowait with dependences')
  end subroutine
end program
