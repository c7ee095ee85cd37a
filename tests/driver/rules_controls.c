/* Tests the simulator's settings, counters, injected failures and holds. */
#include "rules.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

static uint64_t total(cuda_double_counter counter) {
  return control.count(counter, CUDA_DOUBLE_ALL_DEVICES);
}

TEST(devices_can_be_unlike_and_can_fail) {
  int number;
  char name[64], first[16], second[16];
  cu_context context;
  start_with("sm_80:sms=4:pageable,sm_90:noctx,broken,sm_90:prohibited");
  OK(cuDeviceGetCount(&number));
  assert_int_equal(number, 4);
  assert_int_equal(device_sm(), 80);
  assert_int_equal(attribute(LT_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), 4);
  assert_int_equal(attribute(LT_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS), 1);
  OK(cuDeviceGetName(name, sizeof name, 1));
  GIVES(ECC_UNCORRECTABLE, cuDevicePrimaryCtxRetain(&context, 1));
  GIVES(UNKNOWN, cuDeviceGetName(name, sizeof name, 2));
  OK(cuDeviceGetAttribute(&number, LT_CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, 3));
  assert_int_equal(number, LT_CU_COMPUTEMODE_PROHIBITED);
  GIVES(DEVICE_UNAVAILABLE, cuDevicePrimaryCtxRetain(&context, 3));
  OK(cuDeviceGetUuid((cu_uuid *)first, 1));
  OK(cuDeviceGetUuid((cu_uuid *)second, 3));
  assert_memory_not_equal(first, second, sizeof first);
  assert_int_equal(control.count(CUDA_DOUBLE_CONTEXTS_CREATED, 0), 1);
  assert_int_equal(total(CUDA_DOUBLE_CONTEXTS_CREATED), 1);
}

TEST(an_empty_list_means_no_device) {
  int count;
  setenv("CUDA_DOUBLE_DEVICES", "", 1);
  GIVES(NO_DEVICE, cuInit(0));
  GIVES(NOT_INITIALIZED, cuDeviceGetCount(&count));
}

static void misspell_option(void) { start_with("sm_90:memory=1M"); }

static void misspell_function(void) {
  setenv("CUDA_DOUBLE_FAIL", "cuMemAlloc_v2:1:2", 1);
  start(0);
}

TEST(a_mistaken_setting_aborts) {
  assert_aborts(misspell_option, "unknown word \"memory=1M\"");
  assert_aborts(misspell_function, "no function called \"cuMemAlloc_v2\"");
}

TEST(memory_runs_out_and_comes_back) {
  cu_address first, second;
  size_t available, all;
  start_with("sm_90:mem=64M");
  OK(cuMemAlloc(&first, 40 * MIB));
  OK(cuMemGetInfo(&available, &all));
  assert_int_equal(available, 24 * MIB);
  assert_int_equal(all, 64 * MIB);
  GIVES(OUT_OF_MEMORY, cuMemAlloc(&second, 40 * MIB));
  OK(cuMemFree(first));
  OK(cuMemAlloc(&second, 40 * MIB));
}

TEST(addresses_go_round_without_landing_on_live_memory) {
  const size_t size = (size_t)3 << 30;
  start(0);
  cu_address kept = device_zeros(8), address;
  for (int i = 0; i < 100; i++) {
    OK(cuMemAlloc(&address, size));
    assert_true(kept - address >= size);
    OK(cuMemFree(address));
  }
}

TEST(the_nth_call_fails) {
  cu_address address;
  int count;
  setenv("CUDA_DOUBLE_FAIL", "cuMemAlloc:2:2,cuDeviceGetCount:2+:999", 1);
  start_with("sm_90");
  OK(cuMemAlloc(&address, 8));
  GIVES(OUT_OF_MEMORY, cuMemAlloc(&address, 8));
  OK(cuMemAlloc(&address, 8));
  OK(cuDeviceGetCount(&count));
  GIVES(UNKNOWN, cuDeviceGetCount(&count));
  GIVES(UNKNOWN, cuDeviceGetCount(&count));
  control.fail_call("*", 2, LT_CUDA_ERROR_OPERATING_SYSTEM);
  OK(cuCtxSynchronize());
  GIVES(OPERATING_SYSTEM, cuMemFree(address));
  OK(cuMemFree(address));
}

TEST(calls_and_bytes_are_counted) {
  char pageable[8] = "";
  cu_module module;
  start_with("sm_90");
  cu_address address = device_zeros(100);
  void *pinned = pinned_zeros(50);
  control.reset_counts();
  OK(cuMemcpyHtoDAsync(address, pageable, 1, NULL));
  OK(cuMemcpyHtoDAsync(address, pinned, 2, NULL));
  OK(cuMemcpyDtoHAsync(pageable, address, 3, NULL));
  OK(cuMemcpyDtoHAsync(pinned, address, 4, NULL));
  assert_int_equal(total(CUDA_DOUBLE_PENDING_WORK), 1);
  GIVES(INVALID_IMAGE, cuModuleLoadData(&module, "rubbish"));
  assert_int_equal(control.calls("cuMemcpyHtoDAsync"), 2);
  assert_int_equal(control.calls("cuMemAlloc"), 0);
  assert_int_equal(control.calls("*"), 5);
  assert_int_equal(total(CUDA_DOUBLE_LOADS), 1);
  assert_int_equal(total(CUDA_DOUBLE_BYTES_FROM_PAGEABLE), 1);
  assert_int_equal(total(CUDA_DOUBLE_BYTES_FROM_PINNED), 2);
  assert_int_equal(total(CUDA_DOUBLE_BYTES_TO_PAGEABLE), 3);
  assert_int_equal(total(CUDA_DOUBLE_BYTES_TO_PINNED), 4);
  assert_int_equal(total(CUDA_DOUBLE_LIVE_DEVICE_BYTES), 100);
  assert_int_equal(total(CUDA_DOUBLE_LIVE_PINNED_BYTES), 50);
}

TEST(live_objects_are_counted) {
  start_with("sm_90");
  cu_stream stream = new_stream();
  cu_event event = new_event();
  cu_module module = load_ptx(PTX_HEADER);
  for (cuda_double_counter i = CUDA_DOUBLE_LIVE_STREAMS; i <= CUDA_DOUBLE_LIVE_MODULES; i++)
    assert_int_equal(total(i), 1);
  OK(cuStreamDestroy(stream));
  OK(cuEventDestroy(event));
  OK(cuModuleUnload(module));
  for (cuda_double_counter i = CUDA_DOUBLE_LIVE_STREAMS; i <= CUDA_DOUBLE_LIVE_MODULES; i++)
    assert_int_equal(total(i), 0);
}

static void *wait_for_stream(void *stream) {
  return (void *)(uintptr_t)cu.cuStreamSynchronize(stream);
}

TEST(a_hold_blocks_waiters_and_nobody_else) {
  pthread_t thread;
  cu_address address;
  void *result;
  start_with("sm_90");
  char *flag = pinned_zeros(1);
  cu_stream stream = new_stream();
  control.hold(CUDA_DOUBLE_UNTIL_RELEASED);
  OK(cuMemsetD8Async((uintptr_t)flag, 1, 1, stream));
  assert_int_equal(pthread_create(&thread, NULL, wait_for_stream, stream), 0);
  while (!total(CUDA_DOUBLE_BLOCKED_THREADS))
    sched_yield();
  for (int i = 0; i < 10; i++)
    GIVES(NOT_READY, cuStreamQuery(stream));
  OK(cuMemAlloc(&address, 8));
  assert_int_equal(*flag, 0);
  control.release();
  pthread_join(thread, &result);
  assert_null(result);
  assert_int_equal(*flag, 1);

  control.hold(20);
  OK(cuMemsetD8Async((uintptr_t)flag, 2, 1, stream));
  OK(cuStreamSynchronize(stream));
  assert_int_equal(*flag, 2);
}

enum { THREADS = 6, ROUNDS = 100 };
static struct {
  cu_context context;
  cu_function count_threads;
  cu_address counter;
} common;

static void *work_on_own_stream(void *unused) {
  cu_stream stream = unused;
  bool failed =
      cu.cuCtxSetCurrent(common.context) || cu.cuStreamCreate(&stream, LT_CU_STREAM_NON_BLOCKING);
  for (int round = 0; round < ROUNDS && !failed; round++) {
    cu_address own;
    int back = -1;
    failed = cu.cuMemAlloc(&own, sizeof round) ||
             cu.cuMemcpyHtoDAsync(own, &round, sizeof round, stream) ||
             launch(common.count_threads, 2, 40, stream, common.counter) ||
             cu.cuMemcpyDtoHAsync(&back, own, sizeof back, stream) || cu.cuMemFree(own) ||
             back != round;
  }
  return failed ? &common : NULL;
}

TEST(many_threads_can_call_at_once) {
  pthread_t threads[THREADS];
  uint32_t counted;
  common.context = start_with("sm_90");
  common.count_threads = kernel_from("", "red.add.u32 [%out], 1;");
  common.counter = device_zeros(sizeof counted);
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, work_on_own_stream, NULL), 0);
  for (int i = 0; i < THREADS; i++) {
    void *failure;
    pthread_join(threads[i], &failure);
    assert_null(failure);
  }
  assert_int_equal(total(CUDA_DOUBLE_COPY_THREADS), THREADS);
  assert_int_equal(total(CUDA_DOUBLE_LAUNCHES), THREADS * ROUNDS);
  OK(cuMemcpyDtoH(&counted, common.counter, sizeof counted));
  assert_int_equal(counted, THREADS * ROUNDS * 80);
}

static void log_a_launch(void) {
  setenv("CUDA_DOUBLE_LOG", "/dev/stdout", 1);
  setenv("CUDA_DOUBLE_DEVICES", "sm_80,sm_90", 1);
  start(1);
  launch(kernel_from("", ""), 3, 5, NULL, 0);
}

TEST(the_log_names_each_step) {
  char output[1024];
  assert_int_equal(run_in_child(log_a_launch, output, sizeof output), 0);
  assert_string_equal(output, "init devices=2\n"
                              "context created device=1\n"
                              "image received device=1\n"
                              "module loaded device=1 arch=sm_70 format=ptx\n"
                              "launch device=1 kernel=test grid=3,1,1 block=5,1,1 shared=0\n"
                              "shut down\n");
}

TEST(each_variant_lacks_one_function) {
  void *old = dlopen(OLD_DRIVER, RTLD_NOW), *incomplete = dlopen(INCOMPLETE_DRIVER, RTLD_NOW);
  assert_true(old && incomplete);
  assert_null(dlsym(old, "cuFuncGetParamInfo"));
  assert_non_null(dlsym(old, "cuLaunchKernel"));
  assert_null(dlsym(incomplete, "cuLaunchKernel"));
  assert_non_null(dlsym(incomplete, "cuFuncGetParamInfo"));
}

const struct CMUnitTest control_tests[] = {
    cmocka_unit_test(devices_can_be_unlike_and_can_fail),
    cmocka_unit_test(an_empty_list_means_no_device),
    cmocka_unit_test(a_mistaken_setting_aborts),
    cmocka_unit_test(memory_runs_out_and_comes_back),
    cmocka_unit_test(addresses_go_round_without_landing_on_live_memory),
    cmocka_unit_test(the_nth_call_fails),
    cmocka_unit_test(calls_and_bytes_are_counted),
    cmocka_unit_test(live_objects_are_counted),
    cmocka_unit_test(a_hold_blocks_waiters_and_nobody_else),
    cmocka_unit_test(many_threads_can_call_at_once),
    cmocka_unit_test(the_log_names_each_step),
    cmocka_unit_test(each_variant_lacks_one_function),
    {0},
};
