/* Tests that the memory, files and threads that the process holds do not grow with use. */
#include "ol/harness.h"

#include <stdio.h>

#include "trust/flat.h"
#include "trust/intercept.h"

COLD_TEST(a_warm_launch_allocates_nothing) {
  intercept_start();
  begin();
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell);
  for (int i = 0; i < 100; i++) {
    uint64_t before = intercept_host_calls();
    OK(append(queue, cell, 0));
    uint64_t once_queued = intercept_host_calls();
    OK(olSyncQueue(queue));
    OK(append(NULL, cell, 0));
    /* On AMD, a long wait makes an event. */
    uint64_t after = family == &hsa_family ? once_queued : intercept_host_calls();
    assert_int_equal(after > before, i == 0);
  }
  OK(olShutDown());
}

static void check_flat_in_session(void (*cycle)(int), int warm_up) {
  intercept_start();
  begin();
  check_flat((struct cycles){cycle, warm_up, .has_driver = backend != ON_CPU,
                             .is_slow = family == &hsa_family});
  OK(olShutDown());
}

static void leave_everything_to_shutdown(int i) {
  static char registered[64];
  OK(append(queue, allocate(i % OL_ALLOC_TYPE_LAST, 4), 1));
  OK(olMemRegister(device, registered, sizeof registered, 0, &(void *){0}));
  new_event(queue);
  variable(program, "primes");
  OK(olShutDown());
  begin();
}

COLD_TEST(sessions_leave_nothing_behind) {
  check_flat_in_session(leave_everything_to_shutdown, 100);
}

/* A backend may keep as many streams as were ever alive at once, and on a busy machine a destroyed
 * queue's thread can hold on to its stream for several cycles. */
static void have_many_queues_at_once(void) {
  ol_queue_handle_t queues[32];
  for (size_t i = 0; i < 32; i++)
    queues[i] = new_queue();
  for (size_t i = 0; i < 32; i++)
    OK(olDestroyQueue(queues[i]));
}

static void create_and_destroy(int i) {
  if (i == 0)
    have_many_queues_at_once();
  atomic_int calls = 0;
  ol_queue_handle_t own = new_queue();
  ol_program_handle_t loaded = new_program();
  variable(loaded, "primes");
  OK(olMemFree(allocate(i % OL_ALLOC_TYPE_LAST, 100)));
  OK(olLaunchHostFunction(own, count, &calls));
  OK(olDestroyEvent(new_event(own)));
  OK(olDestroyQueue(own));
  OK(olDestroyProgram(loaded));
  assert_int_equal(calls, 1);
}

COLD_TEST(queues_events_and_programs_leave_nothing_behind) {
  check_flat_in_session(create_and_destroy, 100);
}

static void fail_with_new_text(int i) {
  char name[32];
  snprintf(name, sizeof name, "absent_%d", i);
  FAILS(NOT_FOUND, name,
        olGetSymbol(program, name, OL_SYMBOL_KIND_KERNEL, &(ol_symbol_handle_t){0}));
}

/* Only the first few thousand errors are interned. */
COLD_TEST(differing_errors_take_bounded_memory) { check_flat_in_session(fail_with_new_text, 5000); }
