/* Checks which launches the driver accepts, and what happens after a kernel faults. */
#include "harness.h"

static const char store_seven[] = "st.u32 [%out], 7;";

TEST(packed_arguments_must_not_be_longer_than_the_parameters) {
  start(0);
  cu_function function = kernel_from("", store_seven);
  uint32_t *result = pinned_zeros(sizeof *result);
  void *arguments[2] = {result};
  size_t size = sizeof arguments;
  void *extra[] = {(void *)LT_CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, (void *)arguments,
                   (void *)LT_CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, &size, NULL};
  GIVES(LAUNCH_OUT_OF_RESOURCES, cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra));
  size = sizeof *arguments;
  OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, extra));
  arguments[0] = NULL; /* The launch took a copy. */
  OK(cuStreamSynchronize(NULL));
  assert_int_equal(*result, 7);
}

TEST(impossible_shapes_are_refused) {
  start(0);
  cu_function function = kernel_from("", "");
  void *values[] = {&(cu_address){0}};
  GIVES(INVALID_VALUE, cuLaunchKernel(function, 1, 1, 1, 2048, 1, 1, 0, NULL, values, NULL));
  GIVES(INVALID_VALUE, cuLaunchKernel(function, 1, 1, 1, 64, 32, 1, 0, NULL, values, NULL));
  GIVES(INVALID_VALUE, cuLaunchKernel(function, 1, 1, 1, 1, 1, 65, 0, NULL, values, NULL));
  GIVES(INVALID_VALUE, cuLaunchKernel(function, 0, 1, 1, 1, 1, 1, 0, NULL, values, NULL));
  GIVES(INVALID_VALUE, cuLaunchKernel(function, 1, 65536, 1, 1, 1, 1, 0, NULL, values, NULL));
  OK(cuLaunchKernel(function, 1, 1, 1, 1024, 1, 1, 0, NULL, values, NULL));
  OK(cuStreamSynchronize(NULL));
}

TEST(much_dynamic_shared_memory_must_be_asked_for) {
  start(0);
  int most = attribute(LT_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  unsigned bytes = most < 100000 ? (unsigned)most : 100000;
  cu_function function = kernel_from(".extern .shared .align 4 .b8 room[];",
                                     "mov.u32 %r0, %dynamic_smem_size; mov.u32 %r1, room;"
                                     "add.u32 %r1, %r1, %r0; st.volatile.shared.u32 [%r1+-4], %r0;"
                                     "ld.volatile.shared.u32 %r2, [%r1+-4]; st.u32 [%out], %r2;");
  uint32_t *result = pinned_zeros(sizeof *result);
  void *values[] = {(void *)&result};
  const cu_enum limit = LT_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  GIVES(INVALID_VALUE, cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, bytes, NULL, values, NULL));
  GIVES(INVALID_VALUE, cuFuncSetAttribute(function, limit, most + 1));
  OK(cuFuncSetAttribute(function, limit, (int)bytes));
  OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, bytes, NULL, values, NULL));
  OK(cuStreamSynchronize(NULL));
  assert_int_equal(*result, bytes);
}

TEST(the_suggested_block_size_can_be_launched) {
  int blocks, threads;
  start(0);
  cu_function function = kernel_from("", "");
  OK(cuOccupancyMaxPotentialBlockSize(&blocks, &threads, function, NULL, 0, 256));
  assert_in_range(threads, 32, 256);
  assert_true(blocks >= attribute(LT_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
  assert_int_equal(launch(function, 1, (unsigned)threads, NULL, 0), LT_CUDA_SUCCESS);
}

TEST(a_write_through_null_fails_the_wait_and_all_that_follows) {
  cu_address address;
  start(0);
  cu_stream stream = new_stream();
  assert_int_equal(launch(kernel_from("", store_seven), 1, 1, stream, 0), LT_CUDA_SUCCESS);
  GIVES(ILLEGAL_ADDRESS, cuStreamSynchronize(stream));
  GIVES(ILLEGAL_ADDRESS, cuMemAlloc(&address, 8));
  GIVES(ILLEGAL_ADDRESS, cuStreamQuery(stream));
}

TEST(a_misaligned_access_faults) {
  uint64_t out;
  start(0);
  assert_int_equal(run(kernel_from("", "st.u32 [%out+2], 7;"), 1, 1, &out, sizeof out),
                   LT_CUDA_ERROR_MISALIGNED_ADDRESS);
}

TEST(a_trap_faults) {
  uint64_t out;
  start(0);
  assert_int_equal(run(kernel_from("", "trap;"), 1, 1, &out, sizeof out),
                   LT_CUDA_ERROR_LAUNCH_FAILED);
}

TEST(kernels_reach_ordinary_host_memory_only_if_the_device_says_so) {
  static uint32_t cell;
  start(0);
  bool may = attribute(LT_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS);
  assert_int_equal(launch(kernel_from("", store_seven), 1, 1, NULL, (uintptr_t)&cell), 0);
  assert_int_equal(cu.cuStreamSynchronize(NULL), may ? 0 : LT_CUDA_ERROR_ILLEGAL_ADDRESS);
  assert_int_equal(cell, may ? 7 : 0);
}

TEST(kernels_reach_managed_memory) {
  cu_address address;
  start(0);
  OK(cuMemAllocManaged(&address, 4, LT_CU_MEM_ATTACH_GLOBAL));
  assert_int_equal(launch(kernel_from("", store_seven), 1, 1, NULL, address), LT_CUDA_SUCCESS);
  OK(cuStreamSynchronize(NULL));
  assert_int_equal(*(uint32_t *)(uintptr_t)address, 7);
}

const struct CMUnitTest launch_tests[] = {
    cmocka_unit_test(packed_arguments_must_not_be_longer_than_the_parameters),
    cmocka_unit_test(impossible_shapes_are_refused),
    cmocka_unit_test(much_dynamic_shared_memory_must_be_asked_for),
    cmocka_unit_test(the_suggested_block_size_can_be_launched),
    cmocka_unit_test(a_write_through_null_fails_the_wait_and_all_that_follows),
    cmocka_unit_test(a_misaligned_access_faults),
    cmocka_unit_test(a_trap_faults),
    cmocka_unit_test(kernels_reach_ordinary_host_memory_only_if_the_device_says_so),
    cmocka_unit_test(kernels_reach_managed_memory),
    {0},
};
