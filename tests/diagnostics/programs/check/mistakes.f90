! Two mistakes for the check. flang maps an allocatable array as several items and names only some,
! but each finding must appear once, with the array's name. test_check.py knows the line numbers.
program mistakes
  real(8), allocatable :: absent(:), field(:)
  allocate (absent(100), field(200), source=0d0)
  !$omp target update from(absent)
  !$omp target map(field(1:10))
  field(11) = 1
  !$omp end target
end program
