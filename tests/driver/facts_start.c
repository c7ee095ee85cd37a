/* Checks the driver's start-up and contexts, and its behaviour after fork and at exit. */
#include "harness.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

TEST(the_versioned_name_exports_every_required_function) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
#define EXPORTED(name, suffix, parameters) assert_non_null(dlsym(library, #name #suffix));
  LT_CUDA_REQUIRED_FUNCTIONS(EXPORTED)
}

TEST(calls_before_init_are_refused) {
  int number;
  cu_address address;
  const char *name;
  GIVES(NOT_INITIALIZED, cuDeviceGetCount(&number));
  GIVES(NOT_INITIALIZED, cuMemAlloc(&address, 8));
  OK(cuDriverGetVersion(&number));
  OK(cuGetErrorName(LT_CUDA_ERROR_NOT_READY, &name));
  assert_string_equal(name, "CUDA_ERROR_NOT_READY");
  GIVES(INVALID_VALUE, cuGetErrorName(12345, &name));
}

TEST(describing_a_device_opens_no_context) {
  char name[256] = "";
  size_t memory = 0;
  int count, active;
  unsigned flags;
  cu_device device;
  OK(cuInit(0));
  OK(cuDeviceGetCount(&count));
  GIVES(INVALID_DEVICE, cuDeviceGet(&device, count));
  OK(cuDeviceGetName(name, sizeof name, 0));
  OK(cuDeviceTotalMem(&memory, 0));
  assert_true(name[0] && memory);
  assert_int_equal(attribute(LT_CU_DEVICE_ATTRIBUTE_WARP_SIZE), 32);
  assert_int_equal(attribute(LT_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 1024);
  assert_true(attribute(LT_CU_DEVICE_ATTRIBUTE_CLOCK_RATE) > 0);
  OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
  assert_false(active);
}

static void *allocate_elsewhere(void *result) {
  cu_address address;
  *(cu_result *)result = cu.cuMemAlloc(&address, 8);
  return NULL;
}

TEST(a_context_is_current_only_where_it_was_set) {
  cu_context context, current;
  cu_address address;
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  GIVES(INVALID_CONTEXT, cuMemAlloc(&address, 8));
  OK(cuCtxSetCurrent(context));
  OK(cuCtxGetCurrent(&current));
  assert_ptr_equal(current, context);
  OK(cuMemAlloc(&address, 8));

  pthread_t thread;
  cu_result result = LT_CUDA_SUCCESS;
  assert_int_equal(pthread_create(&thread, NULL, allocate_elsewhere, &result), 0);
  pthread_join(thread, NULL);
  assert_int_equal(result, LT_CUDA_ERROR_INVALID_CONTEXT);
}

TEST(everyone_shares_the_primary_context_and_its_flags) {
  unsigned flags;
  int active;
  OK(cuInit(0));
  OK(cuDevicePrimaryCtxSetFlags(0, LT_CU_CTX_SCHED_BLOCKING_SYNC));
  assert_ptr_equal(start(0), start(0));
  OK(cuDevicePrimaryCtxRelease(0));
  OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
  assert_true(active && (flags & LT_CU_CTX_SCHED_BLOCKING_SYNC));
  OK(cuDevicePrimaryCtxRelease(0));
  OK(cuDevicePrimaryCtxGetState(0, &flags, &active));
  assert_false(active);
}

static void print_results(void) {
  int count;
  cu_result init = cu.cuInit(0);
  printf("%u %u", init, cu.cuDeviceGetCount(&count));
}

TEST(a_child_has_a_driver_only_if_forked_before_init) {
  char output[256];
  assert_int_equal(run_in_child(print_results, output, sizeof output), 0);
  assert_string_equal(output, "0 0");
  OK(cuInit(0));
  assert_int_equal(run_in_child(print_results, output, sizeof output), 0);
  assert_string_equal(output, "3 3");
}

static void allocate_late(void) {
  cu_address address;
  printf("%u ", cu.cuMemAlloc(&address, 8));
}

static void exit_with_handlers_on_both_sides(void) {
  atexit(allocate_late);
  start(0);
  atexit(allocate_late);
}

TEST(the_driver_is_gone_before_earlier_exit_handlers_run) {
  char output[256];
  assert_int_equal(run_in_child(exit_with_handlers_on_both_sides, output, sizeof output), 0);
  assert_string_equal(output, "0 4 ");
}

const struct CMUnitTest start_tests[] = {
    cmocka_unit_test(the_versioned_name_exports_every_required_function),
    cmocka_unit_test(calls_before_init_are_refused),
    cmocka_unit_test(describing_a_device_opens_no_context),
    cmocka_unit_test(a_context_is_current_only_where_it_was_set),
    cmocka_unit_test(everyone_shares_the_primary_context_and_its_flags),
    cmocka_unit_test(a_child_has_a_driver_only_if_forked_before_init),
    cmocka_unit_test(the_driver_is_gone_before_earlier_exit_handlers_run),
    {0},
};
