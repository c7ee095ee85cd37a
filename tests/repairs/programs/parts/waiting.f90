! The procedures that shared_arguments.f90 calls.
module waiting
  implicit none
contains
  subroutine wait_for_all()
    !$omp declare target
    !$omp barrier
  end subroutine

  subroutine set_later(cell, event)
    use omp_lib
    integer, intent(inout) :: cell
    integer(omp_event_handle_kind), intent(out) :: event
    integer(omp_event_handle_kind) :: own
    !$omp task detach(own) depend(out: cell)
    !$omp end task
    !$omp task shared(cell) depend(inout: cell)
    cell = 7
    !$omp end task
    event = own
  end subroutine
end module
