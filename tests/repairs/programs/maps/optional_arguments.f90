! A construct may map an optional argument that is absent, and a region sees that it is.
module work
  implicit none
contains
  integer function first_or_zero(shaped)
    integer, optional :: shaped(:)
    !$omp declare target
    first_or_zero = 0
    if (present(shaped)) first_or_zero = shaped(1)
  end function

  integer function without_clauses(scalar, copied, shaped, explicit, grown, pointed) result(total)
    integer, optional :: scalar, shaped(0:), explicit(2)
    integer, optional, value :: copied
    integer, optional, allocatable :: grown(:)
    integer, optional, pointer :: pointed
    integer :: i
    total = 0
    !$omp target teams distribute parallel do reduction(+: total)
    do i = 1, 1
      if (present(scalar)) total = total + scalar
      if (present(copied)) total = total + copied
      if (present(shaped)) total = total + shaped(1)
      if (present(explicit)) total = total + explicit(2)
      if (present(grown)) total = total + grown(2)
      if (present(pointed)) total = total + pointed
      total = total + first_or_zero(shaped)
    end do
  end function

  integer function with_clauses(shaped, grown) result(total)
    integer, optional :: shaped(:)
    integer, optional, allocatable :: grown(:)
    total = 0
    !$omp target enter data map(to: grown)
    !$omp target data map(alloc: shaped)
    !$omp target data map(to: shaped) use_device_addr(shaped)
    if (present(shaped)) total = size(shaped)
    !$omp end target data
    !$omp target update to(shaped, grown)
    !$omp target map(total) map(to: shaped, grown)
    if (present(shaped)) total = total + sum(shaped)
    if (present(grown)) total = total + sum(grown)
    !$omp end target
    !$omp end target data
    !$omp target exit data map(release: grown)
  end function
end module

program main
  use work
  integer :: plain(2) = [100, 200], totals(5)
  integer, allocatable :: grown(:)
  integer, pointer :: pointed
  grown = [1000, 2000]
  allocate (pointed, source=40)
  ! The calls without arguments come second, so that the stack holds addresses that look valid.
  totals(1) = without_clauses(1, 2, plain, plain, grown, pointed)
  totals(2) = without_clauses()
  totals(3) = without_clauses(copied=7, grown=grown)
  totals(4) = with_clauses(plain, grown)
  totals(5) = with_clauses()
  if (any(totals /= [2543, 0, 2007, 3302, 0])) error stop 'wrong'
end program
