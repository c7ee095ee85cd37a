/* Tests the order and the asynchrony of queued work. A call that wrongly waits for a blocked queue
 * never returns, and so fails by the time limit. */
#include "ol/harness.h"

#include <sched.h>
#include <unistd.h>

TEST(no_call_waits_for_a_blocked_queue) {
  size_t size = 4 * MIB;
  unsigned char *pageable = noise(size, 1);
  uint32_t *cell = allocate(OL_ALLOC_TYPE_HOST, sizeof *cell);
  void *memory = allocate(OL_ALLOC_TYPE_DEVICE, size);
  assert_true(is_empty(queue));
  block_queue(queue);
  OK(append(queue, cell, 1));
  OK(olMemcpy(queue, memory, device, pageable, host, size));
  OK(olMemFill(queue, memory, 3, "abc", 3));
  OK(olMemcpy(queue, pageable, host, memory, device, 8));
  OK(olMemcpy(queue, pageable, host, memory, device, size));
  ol_event_handle_t event = new_event(queue);
  OK(olWaitEvents(queue, &event, 1));
  assert_false(is_empty(queue) || is_complete(event) || *cell);
  unblock_queue();
  OK(olSyncQueue(queue));
  assert_true(is_empty(queue) && is_complete(event) && *cell == 1);
  assert_memory_equal(pageable, "abc", 3);
  free(pageable);
}

TEST(a_blocked_queue_stops_no_other_work) {
  ol_queue_handle_t blocked = new_queue();
  block_queue(blocked);
  program = new_program();
  check_device_works();
  assert_false(is_empty(blocked));
  unblock_queue();
}

static void append_nine(void *cell) { *(uint32_t *)cell = 10 * *(uint32_t *)cell + 9; }

TEST(kernels_and_host_functions_take_turns) {
  uint32_t *cell = allocate(OL_ALLOC_TYPE_HOST, sizeof *cell);
  for (uint32_t digit = 1; digit <= 4; digit++) {
    OK(append(queue, cell, digit));
    OK(olLaunchHostFunction(queue, append_nine, cell));
  }
  OK(olSyncQueue(queue));
  assert_int_equal(*cell, 19293949);
}

/* A driver reads a small pageable upload during the call, however busy the stream is. */
static void check_pageable_order(size_t size) {
  uint32_t *pageable = calloc(size, 1), *cell = allocate(OL_ALLOC_TYPE_DEVICE, size);
  for (uint32_t digit = 1; digit <= 3; digit++) {
    OK(append(queue, cell, digit));
    OK(olMemcpy(queue, pageable, host, cell, device, size));
    OK(olLaunchHostFunction(queue, append_nine, pageable));
    OK(olMemcpy(queue, cell, device, pageable, host, size));
  }
  OK(olSyncQueue(queue));
  assert_int_equal(read_cell(cell), 192939);
  free(pageable);
}

TEST(pageable_copies_keep_their_place_among_host_functions) {
  check_pageable_order(sizeof(uint32_t));
  check_pageable_order(512 * KIB);
  check_pageable_order(9 * MIB);
}

TEST(an_upload_sees_the_download_before_it) {
  uint32_t *cells = allocate(OL_ALLOC_TYPE_DEVICE, 2 * sizeof *cells), between = 0;
  OK(append(queue, cells, 8));
  OK(olMemcpy(queue, &between, host, cells, device, sizeof between));
  OK(olMemcpy(queue, cells + 1, device, &between, host, sizeof between));
  OK(olSyncQueue(queue));
  assert_int_equal(read_cell(cells + 1), 8);
}

TEST(an_event_covers_the_pageable_download_before_it) {
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell), waited = 0, polled = 0;
  OK(append(queue, cell, 3));
  OK(olMemcpy(queue, &waited, host, cell, device, sizeof waited));
  OK(olSyncEvent(new_event(queue)));
  assert_int_equal(waited, 3);

  OK(olMemcpy(queue, &polled, host, cell, device, sizeof polled));
  for (ol_event_handle_t event = new_event(queue); !is_complete(event);)
    sched_yield();
  assert_int_equal(polled, 3);
}

TEST(an_upload_sees_another_queues_download_through_an_event) {
  ol_queue_handle_t second = new_queue();
  uint32_t *cells = allocate(OL_ALLOC_TYPE_DEVICE, 2 * sizeof *cells), between = 0;
  OK(append(queue, cells, 6));
  OK(olMemcpy(queue, &between, host, cells, device, sizeof between));
  ol_event_handle_t downloaded = new_event(queue);
  OK(olWaitEvents(second, &downloaded, 1));
  OK(olMemcpy(second, cells + 1, device, &between, host, sizeof between));
  OK(olSyncQueue(second));
  assert_int_equal(read_cell(cells + 1), 6);
}

TEST(an_event_ignores_later_work) {
  atomic_int calls = 0;
  OK(olLaunchHostFunction(queue, count, &calls));
  ol_event_handle_t early = new_event(queue);
  block_queue(queue);
  ol_event_handle_t late = new_event(queue);
  OK(olSyncEvent(early));
  assert_true(calls == 1 && is_complete(early) && !is_complete(late));
  unblock_queue();
  OK(olSyncEvent(late));
}

TEST(an_event_is_complete_once_its_idle_queue_has_been_synchronised) {
  ol_event_handle_t event = new_event(queue);
  OK(olSyncQueue(queue));
  assert_true(is_complete(event));
}

static void check_waits_for_events(ol_queue_handle_t waiter) {
  uint32_t *cell = allocate(OL_ALLOC_TYPE_HOST, sizeof *cell);
  block_queue(queue);
  OK(append(queue, cell, 1));
  ol_event_handle_t events[] = {new_event(waiter), new_event(queue)};
  OK(olWaitEvents(waiter, events, LENGTH(events)));
  OK(olDestroyEvent(events[1]));
  OK(olLaunchHostFunction(waiter, append_nine, cell));
  assert_false(is_empty(waiter));
  unblock_queue();
  OK(olSyncQueue(waiter));
  assert_int_equal(*cell, 19);
}

TEST(a_queue_waits_for_events_of_any_device) {
  ol_queue_handle_t on_cpu;
  OK(olCreateQueue(find_device("cpu:0"), &on_cpu));
  check_waits_for_events(new_queue());
  check_waits_for_events(on_cpu);
}

TEST(a_kernel_waits_for_another_queues_kernel) {
  ol_queue_handle_t second = new_queue();
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell);
  OK(append(queue, cell, 1));
  ol_event_handle_t event = new_event(queue);
  OK(olWaitEvents(second, &event, 1));
  OK(append(second, cell, 2));
  OK(olSyncQueue(second));
  assert_int_equal(read_cell(cell), 12);
}

TEST(work_and_events_outlive_their_queue) {
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell);
  ol_queue_handle_t reported;
  ol_device_handle_t owner;
  GET(olGetQueueInfo, queue, OL_QUEUE_INFO_DEVICE, owner);
  assert_ptr_equal(owner, device);
  block_queue(queue);
  OK(append(queue, cell, 5));
  ol_event_handle_t event = new_event(queue);
  OK(olDestroyQueue(queue));
  GET(olGetEventInfo, event, OL_EVENT_INFO_QUEUE, reported);
  assert_ptr_equal(reported, queue);
  assert_false(is_complete(event));
  unblock_queue();
  OK(olSyncEvent(event));
  assert_int_equal(read_cell(cell), 5);
}

static void sleep_briefly(void *unused) {
  (void)unused;
  usleep(20000);
}

TEST(a_variable_lasts_until_another_devices_queue_has_copied_it) {
  ol_queue_handle_t on_cpu;
  uint32_t first_prime = 0;
  OK(olCreateQueue(find_device("cpu:0"), &on_cpu));
  void *primes = address_of(variable(program, "primes"));
  OK(olLaunchHostFunction(on_cpu, sleep_briefly, NULL));
  OK(olMemcpy(on_cpu, &first_prime, host, primes, device, sizeof first_prime));
  OK(olDestroyProgram(program));
  OK(olSyncQueue(on_cpu));
  assert_int_equal(first_prime, 2);
}

/* The middle page of three is registered. */
TEST(copies_keep_their_order_where_pageable_memory_runs_into_registered) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), size = 3 * page;
  char *bytes = aligned_alloc(page, size), *middle = bytes + page, *seen = malloc(size);
  char *first = allocate(OL_ALLOC_TYPE_DEVICE, size),
       *second = allocate(OL_ALLOC_TYPE_DEVICE, size);
  memset(bytes, 0, size);
  OK(olMemRegister(device, middle, page, 0, &(void *){0}));

  OK(olMemFill(queue, first, 1, "a", size));
  OK(olMemcpy(queue, middle, host, first, device, page));
  OK(olMemcpy(queue, second, device, bytes, host, size));
  OK(olSyncQueue(queue));
  download(seen, second, size);
  assert_memory_equal(seen, bytes, size);
  assert_int_equal(seen[page], 'a');

  OK(olMemFill(queue, first, 1, "b", size));
  OK(olMemcpy(queue, bytes, host, first, device, size));
  OK(olMemcpy(queue, second, device, middle, host, page));
  OK(olSyncQueue(queue));
  download(seen, second, page);
  assert_memory_equal(seen, bytes, page);
  assert_int_equal(seen[0], 'b');
  OK(olMemUnregister(device, middle));
  free(seen);
  free(bytes);
}

TEST(an_upload_sees_a_download_whose_page_has_been_pinned_since) {
  static _Alignas(8) uint32_t neighbours[2];
  uint32_t *cells = allocate(OL_ALLOC_TYPE_DEVICE, 2 * sizeof *cells);
  OK(append(queue, cells, 8));
  OK(olMemcpy(queue, neighbours, host, cells, device, sizeof *cells));
  OK(olMemRegister(device, neighbours + 1, sizeof *neighbours, 0, &(void *){0}));
  OK(olMemcpy(queue, cells + 1, device, neighbours, host, sizeof *cells));
  OK(olSyncQueue(queue));
  assert_int_equal(read_cell(cells + 1), 8);
}

TEST(an_unaligned_registered_range_serves_as_the_devices_memory) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), size = 2 * page;
  char *pages = aligned_alloc(page, 3 * page), *seen = malloc(size);
  void *pinned, *memory = allocate(OL_ALLOC_TYPE_DEVICE, size);
  OK(olMemRegister(device, pages + page / 2, size, 0, &pinned));
  OK(olMemcpy(queue, pinned, device, memory, device, size));
  OK(olMemFill(queue, pinned, 2, "ab", size));
  OK(olMemcpy(queue, memory, device, pinned, device, size));
  OK(olSyncQueue(queue));
  download(seen, memory, size);
  for (size_t i = 0; i < size; i += 2)
    assert_memory_equal(seen + i, "ab", 2);
  OK(olMemUnregister(device, pinned));
  free(seen);
  free(pages);
}

TEST(arguments_and_patterns_are_read_during_the_call) {
  uint32_t *cell = allocate(OL_ALLOC_TYPE_DEVICE, sizeof *cell), pattern = 3;
  struct append_arguments arguments = {cell, 4};
  block_queue(queue);
  OK(olMemFill(queue, cell, sizeof pattern, &pattern, sizeof *cell));
  OK(olLaunchKernel(queue, device, kernel("append"), &arguments, sizeof arguments, &one_item));
  memset(&pattern, 0, sizeof pattern);
  memset(&arguments, 0, sizeof arguments);
  unblock_queue();
  OK(olSyncQueue(queue));
  assert_int_equal(read_cell(cell), 34);
}

static void call_the_api(void *calls) {
  void *memory;
  FAILS(UNSUPPORTED, "host function", olSyncQueue(queue));
  FAILS(UNSUPPORTED, "host function", olMemAlloc(device, OL_ALLOC_TYPE_DEVICE, 1, &memory));
  FAILS(UNSUPPORTED, "host function", olInit());
  FAILS(UNSUPPORTED, "host function", olShutDown());
  count(calls);
}

TEST(a_host_function_that_calls_the_api_is_refused) {
  atomic_int calls = 0;
  OK(olLaunchHostFunction(queue, call_the_api, &calls));
  OK(olSyncQueue(queue));
  assert_int_equal(calls, 1);
}

TEST(timed_events_tell_their_order) {
  ol_event_handle_t start, end;
  int64_t forwards = 0, backwards = 0;
  OK(olxCreateTimedEvent(queue, &start));
  OK(olSyncEvent(start));
  check_device_works();
  OK(olxCreateTimedEvent(queue, &end));
  OK(olxGetElapsedTime(start, end, &forwards));
  OK(olxGetElapsedTime(end, start, &backwards));
  assert_true(forwards > 0 && backwards < 0);
  FAILS(INVALID_EVENT, "olxCreateTimedEvent",
        olxGetElapsedTime(start, new_event(queue), &forwards));
}
