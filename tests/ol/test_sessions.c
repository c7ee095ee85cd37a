/* Tests how sessions start and end: counting users, shutdown, exit and fork. */
#include "core/memory/memory.h"
#include "core/memory/pinning.h"
#include "ol/harness.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

static void check_no_session(void) {
  FAILS(UNINITIALIZED, "olIterateDevices: called before olInit", olIterateDevices(NULL, NULL));
  FAILS(UNINITIALIZED, "olMemAlloc", olMemAlloc(device, OL_ALLOC_TYPE_HOST, 0, NULL));
  FAILS(UNINITIALIZED, "olxCheckPlatform", olxCheckPlatform(NULL));
  FAILS(UNINITIALIZED, "olShutDown", olShutDown());
}

COLD_TEST(only_the_last_shutdown_ends_a_session) {
  check_no_session();
  begin();
  OK(olInit());
  OK(olShutDown());
  check_device_works();
  OK(olShutDown());
  check_no_session();
}

COLD_TEST(starting_makes_no_thread_and_opens_no_file) {
  size_t threads = count_entries("/proc/self/task"), files = count_entries("/proc/self/fd");
  OK(olInit());
  assert_int_equal(count_entries("/proc/self/task"), threads);
  assert_int_equal(count_entries("/proc/self/fd"), files);
}

TEST(nothing_survives_into_the_next_session) {
  static char registered[64];
  void *memory = allocate(OL_ALLOC_TYPE_DEVICE, 8), *pinned;
  OK(olMemRegister(device, registered, sizeof registered, 0, &pinned));
  ol_platform_handle_t old_platform = find_platform("CPU");
  ol_device_handle_t old_device = device;
  ol_queue_handle_t old_queue = queue;
  ol_event_handle_t old_event = new_event(queue);
  ol_program_handle_t old_program = program;
  ol_symbol_handle_t old_kernel = kernel("idle");
  ol_result_t old_error = olSyncQueue(NULL);
  OK(olShutDown());
  begin();
  FAILS(INVALID_PLATFORM, "before the last olShutDown", olxCheckPlatform(old_platform));
  FAILS(INVALID_DEVICE, "before the last olShutDown", olCreateQueue(old_device, &old_queue));
  FAILS(INVALID_QUEUE, "before the last olShutDown", olSyncQueue(old_queue));
  FAILS(INVALID_EVENT, "before the last olShutDown", olSyncEvent(old_event));
  FAILS(INVALID_ARGUMENT, "before the last olShutDown", olDestroyProgram(old_program));
  FAILS(INVALID_ARGUMENT, "before the last olShutDown",
        olLaunchKernel(NULL, device, old_kernel, NULL, 0, &one_item));
  FAILS(INVALID_ARGUMENT, "freed already", olMemFree(memory));
  FAILS(INVALID_ARGUMENT, "not pinned", olMemUnregister(device, registered));
  FAILS(INVALID_NULL_HANDLE, "Queue is null", old_error);
  check_device_works();
}

TEST(shutdown_leaves_alone_what_another_front_end_owns) {
  static char owner, pinned[64];
  struct lt_allocation ours;
  void *theirs = NULL;
  assert_true(lt_memory_find(allocate(OL_ALLOC_TYPE_DEVICE, 4), &ours));
  assert_null(lt_memory_alloc(ours.device, LT_MEMORY_DEVICE, 4, 0, &owner, &theirs));
  assert_null(lt_memory_pin(ours.device, pinned, sizeof pinned, &owner));
  upload(theirs, &(uint32_t){77}, 4);
  OK(olShutDown());
  begin();
  assert_int_equal(read_cell(theirs), 77);
  assert_null(lt_memory_free(theirs));
  assert_null(lt_memory_unpin(ours.device, pinned, &owner));
}

TEST(shutdown_drops_only_its_own_use_of_a_range_that_two_front_ends_pin) {
  static char owner, pinned[2][64];
  struct lt_allocation ours;
  assert_true(lt_memory_find(allocate(OL_ALLOC_TYPE_DEVICE, 4), &ours));
  assert_null(lt_memory_pin(ours.device, pinned[0], sizeof *pinned, &owner));
  for (size_t i = 0; i < LENGTH(pinned); i++)
    OK(olMemRegister(device, pinned[i], sizeof *pinned, 0, &(void *){0}));
  assert_null(lt_memory_pin(ours.device, pinned[1], sizeof *pinned, &owner));
  OK(olShutDown());
  begin();
  for (size_t i = 0; i < LENGTH(pinned); i++) {
    assert_null(lt_memory_unpin(ours.device, pinned[i], &owner));
    assert_non_null(lt_memory_unpin(ours.device, pinned[i], &owner));
  }
}

/* Unblocks the queue only once the shutdown has begun. */
static void *unblock_during_shutdown(void *unused) {
  while (!olGetQueueInfoSize(queue, OL_QUEUE_INFO_EMPTY, &(size_t){0}))
    sched_yield();
  unblock_queue();
  return unused;
}

COLD_TEST(shutdown_finishes_the_work_of_every_queue) {
  begin();
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell), seen = 0;
  atomic_int calls = 0;
  ol_queue_handle_t destroyed = new_queue();
  block_queue(destroyed);
  OK(append(destroyed, cell, 7));
  ol_event_handle_t event = new_event(destroyed);
  OK(olLaunchHostFunction(destroyed, count, &calls));
  OK(olDestroyQueue(destroyed));
  OK(olWaitEvents(queue, &event, 1));
  OK(olMemcpy(queue, &seen, host, cell, device, sizeof seen));
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, unblock_during_shutdown, NULL), 0);
  OK(olShutDown());
  assert_true(seen == 7 && calls == 1);
  pthread_join(thread, NULL);
}

static bool restart(ol_device_handle_t listed, void *calls) {
  assert_non_null(listed);
  OK(olShutDown());
  OK(olInit());
  count(calls);
  return false;
}

TEST(an_iteration_callback_can_end_the_session) {
  atomic_int calls = 0;
  OK(olIterateDevices(restart, &calls));
  assert_int_equal(calls, 1);
}

static void release_at_exit(void) {
  static char registered[64];
  OK(olDestroyProgram(program));
  OK(olDestroyQueue(queue));
  FAILS(INVALID_ARGUMENT, "not pinned", olMemUnregister(device, registered));
  OK(olShutDown());
  check_no_session();
}

COLD_TEST(an_exit_handler_can_release_and_shut_down) {
  assert_int_equal(atexit(release_at_exit), 0);
  begin();
  OK(append(queue, allocate(OL_ALLOC_TYPE_DEVICE, 4), 1));
  OK(append(new_queue(), allocate(OL_ALLOC_TYPE_HOST, 4), 2));
  new_event(queue);
  new_program();
}

COLD_TEST(an_exit_handler_older_than_the_driver_can_use_the_device) {
  assert_int_equal(atexit(check_device_works), 0);
  begin();
}

static uint32_t *shared_result;

static void sleep_a_while(void *unused) {
  (void)unused;
  usleep(100000);
}

static void queue_work_and_exit(void) {
  begin();
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, 4);
  OK(olLaunchHostFunction(queue, sleep_a_while, NULL));
  OK(append(queue, cell, 7));
  OK(olMemcpy(queue, shared_result, host, cell, device, 4));
  exit(0);
}

COLD_TEST(work_that_is_queued_at_exit_finishes) {
  shared_result = mmap(NULL, 4, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  in_child(queue_work_and_exit);
  assert_int_equal(*shared_result, 7);
}

COLD_TEST(work_that_never_finishes_makes_exit_fail) {
  capture_stderr();
  pid_t child = fork();
  if (!child) {
    begin();
    block_queue(queue);
    exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  assert_non_null(strstr(captured_stderr(), "queued work is lost"));
  assert_true(WIFEXITED(status) && WEXITSTATUS(status) == 1);
}

static void exit_on(int signal) {
  (void)signal;
  exit(0); /* NOLINT(bugprone-signal-handler): programs do this */
}

static void check_refusal(void) { FAILS(UNINITIALIZED, "signal handler", olShutDown()); }

static void exit_while_waiting(void) {
  begin();
  assert_int_equal(atexit(check_refusal), 0);
  block_queue(queue);
  signal(SIGALRM, exit_on);
  ualarm(200000, 0);
  OK(olSyncQueue(queue));
  fail();
}

COLD_TEST(exit_in_a_signal_handler_abandons_the_call_that_it_interrupted) {
  if (IS_SANITIZED)
    skip_because("the sanitizer delays signals, and has locks of its own");
  in_child(exit_while_waiting);
}

static void work_from_scratch(void) {
  begin();
  check_device_works();
  OK(olShutDown());
}

COLD_TEST(a_child_forked_before_first_use_has_every_device) {
  OK(olInit());
  in_child(work_from_scratch);
  work_from_scratch();
}

static void work_after_fork(void) {
  void *memory;
  if (backend == ON_CPU) {
    check_device_works();
  } else {
    FAILS(UNSUPPORTED, "forked", olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, 8, &memory));
    FAILS(UNSUPPORTED, "forked", olSyncQueue(queue));
    FAILS(UNSUPPORTED, "forked", append(NULL, NULL, 0));
  }
  use("cpu:0", read_image("cpu.so"));
  check_device_works();
  OK(olShutDown());
}

TEST(a_child_forked_after_use_keeps_only_the_cpu) {
  check_device_works();
  in_child(work_after_fork);
  check_device_works();
}

static void find_work_dropped(void) {
  if (backend == ON_CPU)
    FAILS(INVALID_QUEUE, "before the fork", olSyncQueue(queue));
  OK(olShutDown());
}

TEST(a_child_does_not_wait_for_its_parents_work) {
  block_queue(queue);
  in_child(find_work_dropped);
  unblock_queue();
}
