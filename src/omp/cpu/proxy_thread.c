/* There are as many stand-ins as were ever needed at once. None ends, since libomp stops its
 * helpers when a thread that has called it does. */
#include "omp/cpu/proxy_thread.h"

#include <stdlib.h>

#include "base/fork.h"
#include "base/thread.h"
#include "omp/libomp/libomp.h"

struct stand_in {
  struct stand_in *next;
  struct lt_signal turn; /* has changed an odd number of times while there is work */
  lt_status (*work)(void *);
  void *argument;
  lt_status outcome;
};

/* The last to finish comes first, since its threads may still be awake. */
static struct stand_in *idle;

static void forget_threads(struct lt_fork_lock *lock) {
  (void)lock;
  for (struct stand_in *next; idle; idle = next) {
    next = idle->next;
    free(idle);
  }
}

static struct lt_fork_lock idle_lock = {.in_child = forget_threads};

static void await_turn(struct stand_in *stand_in, bool to_work) {
  for (unsigned seen; (seen = lt_signal_read(&stand_in->turn)) % 2 != to_work;)
    lt_signal_sleep(&stand_in->turn, seen);
}

static void *serve(void *argument) {
  for (struct stand_in *self = argument;;) {
    await_turn(self, true);
    self->outcome = self->work(self->argument);
    lt_signal_notify(&self->turn);
  }
  return NULL;
}

static lt_status hire(struct stand_in **out) {
  lt_fork_lock_acquire(&idle_lock);
  *out = idle;
  if (idle)
    idle = idle->next;
  lt_fork_lock_release(&idle_lock);
  if (*out)
    return NULL;
  *out = calloc(1, sizeof **out);
  if (!*out)
    return &lt_no_host_memory;
  lt_status error =
      lt_thread_start_with_stack("lighter-nowait", lt_libomp_stack_size(), serve, *out);
  if (error)
    free(*out);
  return error;
}

lt_status lt_omp_stand_in(lt_status (*work)(void *), void *argument) {
  struct stand_in *stand_in;
  LT_TRY(hire(&stand_in));
  stand_in->work = work;
  stand_in->argument = argument;
  lt_signal_notify(&stand_in->turn);
  await_turn(stand_in, false);
  lt_status outcome = stand_in->outcome;
  lt_fork_lock_acquire(&idle_lock);
  stand_in->next = idle;
  idle = stand_in;
  lt_fork_lock_release(&idle_lock);
  return outcome;
}
