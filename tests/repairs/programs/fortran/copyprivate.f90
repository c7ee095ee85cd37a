! `copyprivate` gives every thread the values of the one that ran `single`.
! with: expect.f90
module broadcasts
  implicit none
  type point
    integer :: id, place(3)
  end type
contains
  integer function sum_of_copies()
    type(point) :: where
    character(3) :: name
    integer :: counts(2)
    where = point(0, 0)
    name = ''
    counts = 0
    !$omp single
    where = point(1, 2)
    name = 'abc'
    counts = [10, 20]
    !$omp end single copyprivate(where, name, counts)
    sum_of_copies = where%id + sum(where%place) + merge(100, 0, name == 'abc') + sum(counts)
  end function
end module

program main
  use expectations
  use broadcasts
  implicit none
  integer :: own, least
  least = huge(least)
  !$omp target parallel num_threads(4) private(own) reduction(min: least)
  own = 0
  !$omp single
  own = 1000
  !$omp end single copyprivate(own)
  least = own + sum_of_copies()
  !$omp end target parallel
  call expect(least == 1137, 'the copies')
  call finish()
end program
