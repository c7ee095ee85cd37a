! A derived type is mapped with its allocatable components, and a directive that names one of them
! moves nothing else.
! flags: -fdo-concurrent-to-openmp=device
! with: expect.f90
module work
  use expectations
  implicit none
  type field
    integer :: scale = 2
    integer, allocatable :: values(:), unused(:)
    character(:), allocatable :: label
    integer :: fixed(2) = 1
  end type
  type, extends(field) :: larger
    integer :: padding(200)
  end type
  type model
    integer :: step = 3
    type(field) :: plain, row(2)
    type(field), allocatable :: one, many(:)
    integer, pointer :: outside(:) => null()
  end type
contains
  impure elemental subroutine fill(x)
    class(field), intent(inout) :: x
    x%scale = 2
    x%fixed = 1
    x%values = [3, 4]
    x%unused = [0]
    x%label = 'abcd'
  end subroutine

  subroutine multiply(x)
    type(field) :: x
    !$omp declare target
    x%values(2) = x%values(1) * x%scale
  end subroutine

  subroutine without_clauses()
    type(field) :: x
    integer :: i
    call fill(x)
    !$omp target
    x%values(2) = x%values(1) * x%scale + iachar(x%label(4:4))
    x%fixed(2) = 7
    !$omp end target
    call expect(x%values(2) == 106 .and. x%fixed(2) == 7, 'beside plain components')
    !$omp target
    call multiply(x)
    !$omp end target
    call expect(x%values(2) == 6, 'in a callee')
    !$omp target map(x%values)
    x%values(2) = x%values(2) * x%scale
    !$omp end target
    call expect(x%values(2) == 12, 'beside a member')
    do concurrent(i = 1:2)
      x%values(i) = x%values(i) + x%scale
    end do
    call expect(x%values(2) == 14, 'do concurrent')
  end subroutine

  subroutine nested()
    type(model) :: x
    allocate (x%one, x%many(2))
    allocate (x%outside(1), source=10)
    call fill(x%plain)
    call fill(x%row)
    call fill(x%one)
    call fill(x%many)
    !$omp target
    x%plain%values(2) = x%row(2)%values(1) + x%step
    x%many(2)%values(1) = x%one%values(2) * x%one%scale
    !$omp end target
    call expect(x%plain%values(2) == 6 .and. x%many(2)%values(1) == 8, 'nested')
    !$omp target map(x)
    x%plain%values(1) = x%step + iachar(x%plain%label(3:3))
    !$omp end target
    call expect(x%plain%values(1) == 102, 'nested, with a clause')
    !$omp target map(x%plain)
    x%plain%values(1) = x%plain%scale
    !$omp end target
    call expect(x%plain%values(1) == 2, 'a member with components')
    !$omp target map(x, x%outside)
    x%step = x%plain%values(2) + x%outside(1)
    !$omp end target
    call expect(x%step == 16, 'with a member')
    !$omp target enter data map(to: x)
    !$omp target
    x%one%values(1) = 50
    !$omp end target
    !$omp target update from(x%one%values)
    !$omp target exit data map(release: x)
    call expect(x%one%values(1) == 50, 'update through an allocatable')
    !$omp target data map(alloc: x)
    x%row(2)%values(1) = 6
    !$omp target update to(x)
    !$omp target
    x%many(1)%values(2) = x%row(2)%values(1) * x%step
    !$omp end target
    !$omp target update from(x)
    !$omp end target data
    call expect(x%many(1)%values(2) == 96, 'update of a whole variable')
  end subroutine

  subroutine pointer_component()
    type(model), pointer :: x
    allocate (x)
    allocate (x%outside(1), source=10)
    !$omp target enter data map(to: x)
    !$omp target enter data map(to: x%outside)
    !$omp target
    x%outside(1) = x%step
    !$omp end target
    !$omp target exit data map(from: x%outside)
    !$omp target exit data map(delete: x)
    call expect(x%outside(1) == 3, 'pointer')
  end subroutine

  subroutine polymorphic(this, maybe)
    class(field) :: this
    class(field), optional :: maybe
    call fill(this)
    !$omp target
    this%values(2) = this%values(1) * this%scale
    if (present(maybe)) this%values(2) = maybe%values(1)
    !$omp end target
    call expect(this%values(2) == 6, 'class')
    !$omp target enter data map(to: this, this%values)
    !$omp target
    this%values(1) = 9
    this%fixed(1) = 8
    !$omp end target
    this%scale = 5
    !$omp target update from(this%values, this%fixed)
    call expect(all([this%scale, this%values(1), this%fixed(1)] == [5, 9, 8]), 'update of a class')
    !$omp target exit data map(from: this%values)
    call expect(this%scale == 5, 'exit of a component')
  end subroutine

  subroutine assumed_shape(fields)
    type(field) :: fields(:)
    integer :: i
    call fill(fields)
    !$omp target teams distribute parallel do
    do i = 1, 2
      fields(i)%values(2) = fields(i)%scale * i
    end do
    call expect(fields(2)%values(2) == 4, 'array')
    !$omp target enter data map(to: fields)
    fields(2)%values = 0
    !$omp target update from(fields(2)%values)
    !$omp target exit data map(release: fields)
    call expect(fields(2)%values(2) == 4, 'array, entered whole')
    !$omp target enter data map(to: fields(2)%values)
    fields(2)%values = 0
    fields(2)%scale = 9
    !$omp target exit data map(from: fields(2)%values)
    call expect(fields(2)%values(2) == 4 .and. fields(2)%scale == 9, 'one element')
  end subroutine

  ! More elements than the stack would have room for, if a mapper took some for each.
  subroutine long_array()
    type(field), allocatable :: fields(:)
    allocate (fields(60000))
    fields(60000)%values = [1]
    !$omp target
    fields(60000)%values(1) = 2
    !$omp end target
    call expect(fields(60000)%values(1) == 2, 'long array')
  end subroutine
end module

program main
  use work
  type(larger) :: extended
  type(field) :: fields(2)
  call without_clauses()
  call nested()
  call pointer_component()
  call polymorphic(extended)
  call assumed_shape(fields)
  call long_array()
  call finish()
end program
