! One `target` construct maps several sections of an array, which flang lists apart.
! with: expect.f90
program two_sections
  use expectations
  implicit none
  type holder
    integer, allocatable :: owned(:)
  end type
  integer :: fixed(1000), other(4), i
  integer, allocatable :: owned(:)
  type(holder) :: object

  fixed = [(i, i = 1, 1000)]
  owned = fixed
  object%owned = fixed
  other = 1

  !$omp target map(to: fixed(301:304), other) map(tofrom: fixed(1:4), fixed(513:516))
  fixed(2) = fixed(302) + fixed(514) + other(1)
  fixed(515) = -1
  !$omp end target
  call expect(fixed(2) == 817 .and. fixed(515) == -1, 'an array of fixed size')

  !$omp target map(to: owned(301:304), other) map(tofrom: owned(1:4), owned(513:516))
  owned(2) = owned(302) + owned(514) + other(1)
  owned(515) = -1
  !$omp end target
  call expect(owned(2) == 817 .and. owned(515) == -1, 'an allocatable')

  !$omp target map(object%owned(1:4), object%owned(513:516))
  object%owned(2) = object%owned(514)
  object%owned(515) = -1
  !$omp end target
  call expect(object%owned(2) == 514 .and. object%owned(515) == -1, 'a component')
  call finish()
end program
