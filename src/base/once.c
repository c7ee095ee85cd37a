/* Implements lt_once with a futex. The "running" state includes the fork generation, so a child
 * does not wait for a thread of its parent's. */
#include "base/once.h"

#include "base/fork.h"
#include "base/process/loader.h"

lt_status lt_once_run(struct lt_once *once, lt_once_fn function, void *argument) {
  const unsigned running_here = LT_ONCE_DONE + 1 + lt_fork_generation();
  for (;;) {
    unsigned state = atomic_load(&once->state);
    if (state == LT_ONCE_DONE)
      return once->outcome;
    if (state == running_here) {
      lt_loader_will_wait();
      lt_futex_wait(&once->state, state);
    } else if (atomic_compare_exchange_strong(&once->state, &state, running_here)) {
      break;
    }
  }
  lt_status outcome = lt_error_keep(function(argument));
  lt_once_set_outcome(once, outcome);
  lt_futex_wake_all(&once->state);
  return outcome;
}

void lt_once_set_outcome(struct lt_once *once, lt_status outcome) {
  once->outcome = outcome;
  atomic_store(&once->state, LT_ONCE_DONE);
}
