! Defines the checks that the Fortran tests share. Each program holds an image for only one kind of
! device, so a region that did not run on the host ran on that kind.
module checks
  use omp_lib
  implicit none
  integer, private :: failures = 0
contains
  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    print '(2a)', merge('ok     ', 'FAILED ', holds), what
    if (.not. holds) failures = failures + 1
  end subroutine

  subroutine finish()
    logical :: on_host
    on_host = .true.
    !$omp target map(from: on_host)
    on_host = omp_is_initial_device()
    !$omp end target
    call check(.not. on_host, 'regions run on a device')
    if (failures > 0) error stop 1
  end subroutine
end module
