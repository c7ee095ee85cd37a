! Counts the checks that fail, and names them.
module expectations
  implicit none
  integer :: failures = 0
contains
  subroutine expect(is_right, what)
    logical, intent(in) :: is_right
    character(*), intent(in) :: what
    if (is_right) return
    print *, 'wrong: ', what
    failures = failures + 1
  end subroutine

  subroutine finish()
    if (failures > 0) error stop 1
  end subroutine
end module
