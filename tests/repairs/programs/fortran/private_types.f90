! A private copy of a derived type starts as the type says, and its components are freed.
module work
  implicit none
  type point
    integer :: tag = 5
    real(8) :: place(2) = [1, 2]
    integer, pointer :: next => null()
  contains
    procedure :: show
  end type
  type scratch
    type(point) :: points(2)
    integer, allocatable :: row(:), later(:)
  end type
  type pair
    integer :: sum, count
  end type
contains
  subroutine show(this)
    class(point) :: this
    write (*, '(i4)') this%tag
  end subroutine

  subroutine add(into, more)
    type(pair) :: into, more
    into%sum = into%sum + more%sum
    into%count = into%count + more%count
  end subroutine

  integer function with_locals(n)
    integer, value :: n
    type(scratch) :: several(2)
    type(scratch), allocatable :: more(:)
    integer :: status
    !$omp declare target
    allocate (several(2)%row(n))
    several(2)%row = 1
    with_locals = sum(several(2)%row) + several(1)%points(2)%tag
    allocate (more(0:n))
    allocate (more(1), stat=status)
    with_locals = with_locals + merge(more(n)%points(1)%tag, 0, status /= 0)
  end function
end module

program main
  use work
  implicit none
  !$omp declare reduction(joined: pair: add(omp_out, omp_in)) initializer(omp_priv=pair(0, 0))
  type(point) :: one, two(2)
  type(scratch) :: room
  type(pair) :: total
  type(pair), allocatable :: pairs(:)
  integer :: seen(4), i, round
  one%tag = 0
  two%tag = 0
  !$omp target teams distribute parallel do private(one, two) map(from: seen)
  do i = 1, 4
    seen(i) = one%tag + int(two(2)%place(2)) + merge(100, 0, associated(one%next))
  end do
  if (any(seen /= 7)) error stop 'default values'

  !$omp target map(from: i)
  i = with_locals(3)
  !$omp end target
  if (i /= 13) error stop 'locals'

  ! A GPU's heap could not hold the copies of all rounds.
  allocate (room%row(0:99999))
  do round = 1, 30
    !$omp target teams distribute parallel do num_teams(1) thread_limit(2) private(room) map(from: seen)
    do i = 1, 4
      room%row(99999) = i
      if (.not. allocated(room%later)) allocate (room%later(2))
      seen(i) = room%row(ubound(room%row, 1)) + room%points(1)%tag
    end do
  end do
  if (any(seen /= [6, 7, 8, 9])) error stop 'allocatable components'

  pairs = [pair(1, 2), pair(3, 4)]
  !$omp target teams num_teams(1) firstprivate(pairs) map(from: i)
  i = pairs(2)%count
  !$omp end target teams
  if (i /= 4) error stop 'an allocatable of a derived type'

  total = pair(1, 0)
  !$omp target teams distribute parallel do num_teams(2) thread_limit(2) reduction(joined: total)
  do i = 1, 10
    total%sum = total%sum + i
    total%count = total%count + 1
  end do
  if (total%sum /= 56 .or. total%count /= 10) error stop 'a combiner that calls'
end program
