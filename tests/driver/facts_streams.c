/* Checks the order of work within and between streams, and which calls wait for a busy stream. */
#include "harness.h"

#include <stdatomic.h>
#include <unistd.h>

static atomic_bool may_finish, has_finished;

static void wait_for_leave(void *unused) {
  (void)unused;
  while (!may_finish)
    usleep(200);
  has_finished = true;
}

/* A call that wrongly waits for this stream hangs the test. */
static cu_stream held_stream(void) {
  cu_stream stream = new_stream();
  OK(cuLaunchHostFunc(stream, wait_for_leave, NULL));
  return stream;
}

/* The pause only gives a call that does not wait the chance to be caught. */
static void finish_slowly(void *unused) {
  (void)unused;
  usleep(50000);
  has_finished = true;
}

static cu_stream slow_stream(void) {
  cu_stream stream = new_stream();
  has_finished = false;
  OK(cuLaunchHostFunc(stream, finish_slowly, NULL));
  return stream;
}

TEST(a_held_stream_is_not_ready_until_let_go) {
  start(0);
  cu_stream stream = held_stream();
  for (int i = 0; i < 10; i++)
    GIVES(NOT_READY, cuStreamQuery(stream));
  may_finish = true;
  while (cu.cuStreamQuery(stream) == LT_CUDA_ERROR_NOT_READY)
    usleep(200);
  OK(cuStreamQuery(stream));
  assert_true(has_finished);
}

TEST(allocating_and_a_pageable_upload_do_not_wait) {
  static char source[MIB] = {42};
  cu_address address;
  start(0);
  cu_stream stream = held_stream();
  OK(cuMemAlloc(&address, MIB));
  OK(cuMemcpyHtoDAsync(address, source, MIB, stream));
  if (!attribute(LT_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS))
    source[0] = 0; /* The call has already read it. */
  assert_false(has_finished);
  may_finish = true;
  OK(cuMemcpyDtoHAsync(source, address, 1, stream));
  assert_int_equal(source[0], 42);
}

TEST(pinned_memory_is_read_and_written_when_the_copy_runs) {
  start(0);
  char *pinned = pinned_zeros(2 * MIB);
  cu_address address = device_zeros(MIB);
  cu_stream stream = held_stream();
  OK(cuMemcpyHtoDAsync(address, pinned, MIB, stream));
  OK(cuMemcpyDtoHAsync(pinned + MIB, address, MIB, stream));
  pinned[0] = 42;
  assert_int_equal(pinned[MIB], 0);
  may_finish = true;
  OK(cuStreamSynchronize(stream));
  assert_int_equal(pinned[MIB], 42);
}

TEST(a_pageable_download_waits_for_its_stream) {
  uint64_t value;
  start(0);
  cu_address address = device_zeros(sizeof value);
  OK(cuMemcpyDtoHAsync(&value, address, sizeof value, slow_stream()));
  assert_true(has_finished);
}

TEST(freeing_loading_and_unloading_wait_for_every_stream) {
  cu_module module;
  start(0);
  cu_address address = device_zeros(8);
  slow_stream();
  OK(cuMemFree(address));
  assert_true(has_finished);
  slow_stream();
  OK(cuModuleLoadData(&module, PTX_HEADER ".visible .global .u32 v; .visible .entry k() { ret; }"));
  assert_true(has_finished);
  slow_stream();
  OK(cuModuleUnload(module));
  assert_true(has_finished);
}

static void allocate_inside(void *result) {
  cu_address address;
  *(cu_result *)result = cu.cuMemAlloc(&address, 8);
}

TEST(a_host_function_may_not_call_the_driver) {
  cu_result result = LT_CUDA_SUCCESS;
  start(0);
  OK(cuLaunchHostFunc(NULL, allocate_inside, &result));
  OK(cuStreamSynchronize(NULL));
  assert_int_equal(result, LT_CUDA_ERROR_NOT_PERMITTED);
}

TEST(a_stream_waits_for_an_event_as_it_was_recorded_then) {
  start(0);
  cu_event event = new_event();
  cu_stream follower = new_stream();
  OK(cuEventRecord(event, slow_stream()));
  OK(cuStreamWaitEvent(follower, event, 0));
  OK(cuEventRecord(event, new_stream()));
  OK(cuStreamSynchronize(follower));
  assert_true(has_finished);
}

TEST(work_outlives_its_stream) {
  start(0);
  cu_event event = new_event();
  cu_stream stream = slow_stream();
  OK(cuEventRecord(event, stream));
  OK(cuStreamDestroy(stream));
  OK(cuEventSynchronize(event));
  assert_true(has_finished);
}

TEST(only_a_blocking_stream_takes_turns_with_the_default_one) {
  cu_stream blocking;
  start(0);
  cu_stream independent = new_stream();
  OK(cuStreamCreate(&blocking, 0));
  cu_event first = new_event(), second = new_event();
  OK(cuLaunchHostFunc(NULL, wait_for_leave, NULL));
  OK(cuEventRecord(first, independent));
  OK(cuEventRecord(second, blocking));
  OK(cuEventSynchronize(first));
  for (int i = 0; i < 10; i++)
    GIVES(NOT_READY, cuEventQuery(second));
  may_finish = true;
  OK(cuEventSynchronize(second));
}

TEST(elapsed_time_needs_two_finished_timing_events) {
  float milliseconds = -1;
  cu_event untimed;
  start(0);
  cu_event before = new_event(), after = new_event();
  OK(cuEventCreate(&untimed, LT_CU_EVENT_DISABLE_TIMING));
  OK(cuEventQuery(before));
  GIVES(INVALID_HANDLE, cuEventElapsedTime(&milliseconds, before, after));
  cu_stream stream = held_stream();
  OK(cuEventRecord(before, stream));
  OK(cuEventRecord(untimed, stream));
  OK(cuEventRecord(after, stream));
  GIVES(NOT_READY, cuEventElapsedTime(&milliseconds, before, after));
  may_finish = true;
  OK(cuEventSynchronize(after));
  GIVES(INVALID_HANDLE, cuEventElapsedTime(&milliseconds, before, untimed));
  OK(cuEventElapsedTime(&milliseconds, before, after));
  assert_true(milliseconds >= 0);
}

TEST(ordering_and_waiting_need_no_current_context) {
  start(0);
  cu_stream stream = slow_stream(), follower = new_stream();
  cu_event event = new_event();
  OK(cuCtxSetCurrent(NULL));
  OK(cuEventRecord(event, stream));
  OK(cuStreamWaitEvent(follower, event, 0));
  OK(cuStreamSynchronize(follower));
  OK(cuEventQuery(event));
  GIVES(INVALID_CONTEXT, cuStreamQuery(NULL));
}

const struct CMUnitTest stream_tests[] = {
    cmocka_unit_test(a_held_stream_is_not_ready_until_let_go),
    cmocka_unit_test(allocating_and_a_pageable_upload_do_not_wait),
    cmocka_unit_test(pinned_memory_is_read_and_written_when_the_copy_runs),
    cmocka_unit_test(a_pageable_download_waits_for_its_stream),
    cmocka_unit_test(freeing_loading_and_unloading_wait_for_every_stream),
    cmocka_unit_test(a_host_function_may_not_call_the_driver),
    cmocka_unit_test(a_stream_waits_for_an_event_as_it_was_recorded_then),
    cmocka_unit_test(work_outlives_its_stream),
    cmocka_unit_test(only_a_blocking_stream_takes_turns_with_the_default_one),
    cmocka_unit_test(elapsed_time_needs_two_finished_timing_events),
    cmocka_unit_test(ordering_and_waiting_need_no_current_context),
    {0},
};
