/* Tests threads that share objects, race for handles and sessions, and fork. */
#include "ol/harness.h"

#include <sched.h>
#include <stdio.h>

static void share_everything(unsigned thread) {
  ol_queue_handle_t own = new_queue(), on = thread % 2 ? own : queue;
  for (uint32_t round = 0; round < 100; round++) {
    uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell), seen = 0;
    OK(olMemcpy(on, cell, device, &round, host, sizeof round));
    OK(append(on, cell, thread));
    OK(olMemcpy(on, &seen, host, cell, device, sizeof seen));
    OK(olMemFree(cell));
    ol_event_handle_t done = new_event(on);
    OK(olSyncEvent(done));
    OK(olDestroyEvent(done));
    assert_int_equal(seen, 10 * round + thread);
  }
}

TEST(threads_share_a_device_a_queue_and_a_kernel) { on_threads(share_everything); }

static void make_programs_and_errors(unsigned thread) {
  for (int round = 0; round < 20; round++) {
    ol_program_handle_t own = new_program();
    char name[32];
    snprintf(name, sizeof name, "absent_%u_%d", thread, round);
    FAILS(NOT_FOUND, name, olGetSymbol(own, name, OL_SYMBOL_KIND_KERNEL, &(ol_symbol_handle_t){0}));
    assert_int_equal(read_cell(address_of(variable(own, "primes"))), 2);
    OK(olDestroyProgram(own));
  }
}

TEST(threads_make_programs_and_errors_at_once) { on_threads(make_programs_and_errors); }

static ol_event_handle_t contested[200];
static ol_symbol_handle_t looked_up[THREADS];
static atomic_uint wins;

static void race_for_handles(unsigned thread) {
  looked_up[thread] = variable(program, "primes");
  for (size_t i = 0; i < LENGTH(contested); i++)
    wins += !olDestroyEvent(contested[i]);
}

TEST(racing_threads_agree_on_handles) {
  for (size_t i = 0; i < LENGTH(contested); i++)
    contested[i] = new_event(queue);
  on_threads(race_for_handles);
  assert_int_equal(wins, LENGTH(contested));
  for (int i = 0; i < THREADS; i++)
    assert_ptr_equal(looked_up[i], variable(program, "primes"));
}

static void run_sessions(unsigned thread) {
  for (int round = 0; round < 100; round++) {
    void *memory;
    ol_queue_handle_t own;
    uint32_t seen = 0;
    OK(olInit());
    ol_device_handle_t found = find_device(family->first_label);
    OK(olCreateQueue(found, &own));
    OK(olMemAlloc(found, OL_ALLOC_TYPE_DEVICE, sizeof seen, &memory));
    OK(olMemFill(own, memory, sizeof thread, &thread, sizeof seen));
    OK(olMemcpy(own, &seen, find_device("host"), memory, found, sizeof seen));
    OK(olSyncQueue(own));
    assert_int_equal(seen, thread);
    OK(olShutDown());
    sched_yield();
  }
}

COLD_TEST(threads_race_first_use_and_whole_sessions) {
  on_threads(run_sessions);
  FAILS(UNINITIALIZED, "", olShutDown());
}

static atomic_int rounds;

/* Only the first thread is a user; the others call until they are refused. */
static void call_through_shutdown(unsigned thread) {
  if (thread == 0) {
    while (rounds < 20)
      sched_yield();
    OK(olShutDown());
    return;
  }
  ol_result_t error = NULL;
  for (; !error; rounds++) {
    struct append_arguments arguments = {NULL, 1};
    ol_program_handle_t own;
    ol_symbol_handle_t symbol;
    error = olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, 4, (void **)&arguments.cell);
    if (!error)
      error = olCreateProgram(device, own_image().bytes, own_image().size, &own);
    if (!error)
      error = olGetSymbol(own, "append", OL_SYMBOL_KIND_KERNEL, &symbol);
    if (!error)
      error = olLaunchKernel(thread % 2 ? queue : NULL, device, symbol, &arguments,
                             sizeof arguments, &one_item);
  }
  FAILS(UNINITIALIZED, "after the last olShutDown", error);
}

COLD_TEST(calls_that_race_the_last_shutdown_succeed_or_are_refused) {
  for (int session = 0; session < 10; session++) {
    begin();
    rounds = 0;
    on_threads(call_through_shutdown);
  }
}

static ol_device_handle_t cpu;
static atomic_bool forks_are_over;

static void use_cpu_and_shut_down(void) {
  device = cpu;
  queue = new_queue();
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell);
  atomic_int calls = 0;
  OK(olLaunchHostFunction(queue, count, &calls));
  OK(olMemFill(queue, cell, 1, "\1", sizeof *cell));
  OK(olSyncQueue(queue));
  assert_true(calls == 1 && read_cell(cell) == 0x01010101);
  OK(olShutDown());
}

static void fork_or_work(unsigned thread) {
  if (thread == 0) {
    for (int i = 0; i < 30; i++)
      in_child(use_cpu_and_shut_down);
    forks_are_over = true;
  }
  while (!forks_are_over) {
    check_device_works();
    OK(olDestroyEvent(new_event(queue)));
  }
}

TEST(a_child_works_though_other_threads_were_offloading) {
  if (IS_SANITIZED)
    skip_because("a child can inherit the sanitizer's own locks held");
  cpu = find_device("cpu:0");
  on_threads(fork_or_work);
}
