/* Tests waiting for queues and events: polling and then sleeping, failures of the driver's events,
 * pending readbacks, and calls from a host function. */
#include "core/fixture.h"
#include "support/threads.h"

#include "backends/cuda/driver_api.h"
#include "core/memory/pinning.h"
#include "core/queue/event.h"

static struct lt_queue *queue;
static void *memory;

static int set_up(void **state) {
  (void)state;
  return open_gpu("sm_90:mem=64M") || lt_queue_create(gpu, &queue) ||
         lt_memory_alloc(gpu, LT_MEMORY_DEVICE, 64, 0, NULL, &memory);
}

static int queue_work(void **state) {
  (void)state;
  driver.reset_counts();
  return lt_queue_fill(queue, memory, "\7", 1, 64) != NULL;
}

static void waiting_again_asks_the_driver_nothing(void **state) {
  (void)state;
  assert_ok(lt_queue_sync(queue));
  assert_true(driver.calls("cuStreamQuery") > 0);
  assert_int_equal(counted(CUDA_DOUBLE_PENDING_WORK), 0);
  driver.reset_counts();
  assert_ok(lt_queue_sync(queue));
  assert_int_equal(driver.calls("*"), 0);
}

static void *release_when_asleep(void *unused) {
  while (!counted(CUDA_DOUBLE_BLOCKED_THREADS))
    usleep(1000);
  driver.release();
  return unused;
}

/* The driver is released only once a thread sleeps in it, so this hangs if the wait only polls. */
static void assert_polls_then_sleeps(struct lt_event *event, const char *poll) {
  pthread_t releaser;
  driver.hold(CUDA_DOUBLE_UNTIL_RELEASED);
  pthread_create(&releaser, NULL, release_when_asleep, NULL);
  assert_ok(event ? lt_event_sync(event) : lt_queue_sync(queue));
  pthread_join(releaser, NULL);
  assert_true(driver.calls(poll) > 1);
  assert_int_equal(driver.calls("cuEventSynchronize"), 1);
  assert_int_equal(counted(CUDA_DOUBLE_PENDING_WORK), 0);
}

static void a_long_wait_for_a_queue_sleeps(void **state) {
  (void)state;
  assert_polls_then_sleeps(NULL, "cuStreamQuery");
  assert_int_equal(counted(CUDA_DOUBLE_LIVE_EVENTS), 0);
}

static void a_long_wait_for_an_event_sleeps(void **state) {
  (void)state;
  struct lt_event *event = NULL;
  assert_ok(lt_event_record(queue, false, &event));
  assert_polls_then_sleeps(event, "cuEventQuery");
  lt_event_release(event);
}

static void a_wait_that_cannot_sleep_still_waits(void **state) {
  (void)state;
  driver.fail_call("cuEventCreate", 1, LT_CUDA_ERROR_OUT_OF_MEMORY);
  driver.hold(100);
  assert_ok(lt_queue_sync(queue));
  assert_int_equal(counted(CUDA_DOUBLE_PENDING_WORK), 0);
  driver.fail_call("cuEventCreate", 0, 0);
}

static void a_wait_whose_event_is_refused_still_waits(void **state) {
  (void)state;
  driver.fail_call("cuEventRecord", 1, LT_CUDA_ERROR_OUT_OF_MEMORY);
  driver.hold(100);
  assert_ok(lt_queue_sync(queue));
  assert_int_equal(counted(CUDA_DOUBLE_PENDING_WORK), 0);
  driver.fail_call("cuEventRecord", 0, 0);
}

static void await_flag(void *flag) {
  while (!atomic_load((atomic_bool *)flag))
    usleep(1000);
}

/* This matters because freed memory is reused once such an event has completed. */
static void an_event_that_is_refused_late_still_covers_its_work(void **state) {
  (void)state;
  atomic_bool go = false;
  struct lt_event *event = NULL;
  assert_ok(lt_queue_call(queue, await_flag, &go));
  assert_ok(lt_queue_fill(queue, memory, "\1", 1, 64));
  assert_ok(lt_event_record(queue, false, &event));
  driver.fail_call("cuEventRecord", 1, LT_CUDA_ERROR_OUT_OF_MEMORY);
  go = true;
  lt_event_sync(event);
  uint64_t pending = counted(CUDA_DOUBLE_PENDING_WORK);
  lt_queue_sync(queue);
  lt_event_release(event);
  assert_int_equal(pending, 0);
}

/* A host function that calls the core as OpenMP's routines may. It hangs if any of these calls
 * waits for its own queue. */
static void free_and_unpin(void *failures) {
  static char bytes[8];
  void *large = NULL;
  *(int *)failures =
      lt_memory_alloc(gpu, LT_MEMORY_DEVICE, gpu->info.memory / 2, 0, NULL, &large) ||
      lt_memory_free(large) || lt_memory_pin(gpu, bytes, sizeof bytes, NULL) ||
      lt_memory_unpin(gpu, bytes, NULL);
  lt_memory_reclaim(gpu);
}

static void a_host_function_never_waits_for_its_own_queue(void **state) {
  (void)state;
  int failures = -1;
  assert_ok(lt_queue_call(queue, free_and_unpin, &failures));
  assert_ok(lt_queue_sync(queue));
  assert_int_equal(failures, 0);
}

static void written_bytes_are_read_at_once_though_some_are_pinned(void **state) {
  (void)state;
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *pages = aligned_alloc(page, 2 * page), *bytes = pages + page - 2, seen[4];
  struct lt_queue *borrowed = NULL;
  assert_ok(lt_memory_pin(gpu, bytes + 4, 4, NULL));
  assert_ok(lt_queue_borrow(gpu, &borrowed));
  assert_ok(lt_queue_write(borrowed, memory, memset(bytes, 'a', 4), 4));
  memset(bytes, 0, 4);
  assert_ok(lt_queue_copy(borrowed, &(struct lt_copy){seen, NULL, memory, gpu, 4}));
  assert_ok(lt_queue_finish(borrowed, NULL));
  assert_memory_equal(seen, "aaaa", 4);
  assert_ok(lt_memory_unpin(gpu, bytes + 4, NULL));
  free(pages);
}

static void small_downloads_do_not_block_and_complete_in_order(void **state) {
  (void)state;
  char bytes[4] = {0};
  driver.hold(CUDA_DOUBLE_UNTIL_RELEASED);
  assert_ok(lt_queue_copy(queue, &(struct lt_copy){bytes, NULL, memory, gpu, 4}));
  assert_ok(lt_queue_fill(queue, memory, "\11", 1, 64));
  assert_ok(lt_queue_copy(queue, &(struct lt_copy){bytes + 1, NULL, memory, gpu, 2}));
  assert_int_equal(bytes[0], 0);
  driver.release();
  assert_ok(lt_queue_sync(queue));
  assert_memory_equal(bytes, "\7\11\11\7", 4);
  assert_int_equal(counted(CUDA_DOUBLE_BYTES_TO_PAGEABLE), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(waiting_again_asks_the_driver_nothing, queue_work),
      cmocka_unit_test_setup(a_long_wait_for_a_queue_sleeps, queue_work),
      cmocka_unit_test_setup(a_long_wait_for_an_event_sleeps, queue_work),
      cmocka_unit_test_setup(a_wait_that_cannot_sleep_still_waits, queue_work),
      cmocka_unit_test_setup(a_wait_whose_event_is_refused_still_waits, queue_work),
      cmocka_unit_test(an_event_that_is_refused_late_still_covers_its_work),
      cmocka_unit_test_setup(small_downloads_do_not_block_and_complete_in_order, queue_work),
      cmocka_unit_test(written_bytes_are_read_at_once_though_some_are_pinned),
      cmocka_unit_test(a_host_function_never_waits_for_its_own_queue),
  };
  return cmocka_run_group_tests(tests, set_up, NULL);
}
