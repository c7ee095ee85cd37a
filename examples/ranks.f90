! Each MPI rank sums its share of the numbers on its own device. docs/mpi.md says how to build it.
program ranks
  use mpi
  use omp_lib
  implicit none
  integer, parameter :: share = 1000
  integer :: rank, count, own(2), total(2), i, status

  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  call mpi_comm_size(mpi_comm_world, count, status)

  own = 0
  !$omp target teams distribute parallel do reduction(+: own)
  do i = rank * share + 1, (rank + 1) * share
    own(1) = own(1) + i
    if (i == rank * share + 1 .and. .not. omp_is_initial_device()) own(2) = own(2) + 1
  end do

  call mpi_reduce(own, total, 2, mpi_integer, mpi_sum, 0, mpi_comm_world, status)
  if (rank == 0) print '(4(a, i0), a)', 'ranks: the sum to ', count * share, ' is ', total(1), &
    '; ', total(2), ' of ', count, ' ranks offloaded'
  call mpi_finalize(status)
end program
