! Reductions of arrays whose shape is known only at run time.
module reducing
  implicit none
  integer, parameter :: n = 600
contains
  subroutine dummies(assumed, explicit, rows)
    integer :: rows, i
    real(8) :: assumed(0:)
    integer :: explicit(rows, 3)
    !$omp target teams distribute parallel do num_teams(3) thread_limit(70) &
    !$omp reduction(+: assumed) reduction(max: explicit)
    do i = 0, n - 1
      assumed(mod(i, 300)) = assumed(mod(i, 300)) + i
      explicit(1 + mod(i, rows), 1 + mod(i, 3)) = max(explicit(1 + mod(i, rows), 1 + mod(i, 3)), i)
    end do
  end subroutine

  ! flang lowers this for a GPU too.
  subroutine on_host(sums)
    integer :: sums(:), i
    !$omp parallel do reduction(+: sums)
    do i = 1, n
      sums(1) = sums(1) + 1
    end do
  end subroutine
end module

program main
  use reducing
  real(8) :: bins(300)
  integer :: most(2, 3), i, j
  integer, allocatable :: sums(:)
  complex, pointer :: table(:, :)
  bins = 1; most = 0
  call dummies(bins, most, 2)
  if (any(bins /= [(2 * i + 301, i = 0, 299)]) .or. most(1, 1) /= 594 .or. most(2, 3) /= 599) stop 1

  allocate (sums(-1:1), table(2, 0:2))
  sums = 0; table = 0
  !$omp target teams loop reduction(+: sums, table)
  do i = 0, n - 1
    sums(mod(i, 3) - 1) = sums(mod(i, 3) - 1) + 1
    table(1 + mod(i, 2), mod(i, 3)) = table(1 + mod(i, 2), mod(i, 3)) + (1, 2)
  end do
  if (any(sums /= 200) .or. any(table /= (100, 200))) stop 2

  sums = 0
  !$omp target teams distribute thread_limit(64) reduction(+: sums)
  do i = 1, 50
    sums(-1) = sums(-1) + 1
    !$omp parallel do num_threads(5) reduction(+: sums)
    do j = 1, 20
      sums(mod(j, 2)) = sums(mod(j, 2)) + 1
    end do
  end do
  call on_host(sums)
  if (any(sums /= [50 + n, 500, 500])) stop 3
end program
