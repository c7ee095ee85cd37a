/* Tests that the simulator catches mistakes that a GPU may let pass. */
#include "rules.h"

#include <signal.h>
#include <stdlib.h>

static void touch_device_memory(void) {
  start(0);
  *(volatile char *)(uintptr_t)device_zeros(8) = 1;
}

TEST(the_host_faults_on_device_memory) {
  char output[1024];
  int status = run_in_child(touch_device_memory, output, sizeof output);
  assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

TEST(fresh_memory_is_poisoned) {
  uint32_t words[2], *pinned;
  cu_address address;
  start(0);
  OK(cuMemAlloc(&address, 4));
  OK(cuMemcpyDtoH(words, address, 4));
  assert_int_equal(words[0], 0xa5a5a5a5);
  OK(cuMemAllocHost((void **)&pinned, 4));
  assert_int_equal(*pinned, 0xa5a5a5a5);
  cu_function function =
      kernel_from(".shared .u32 common;", ".local .u32 own; ld.shared.u32 %r0, [common];"
                                          "ld.local.u32 %r1, [own]; st.v2.u32 [%out], {%r0, %r1};");
  assert_int_equal(run(function, 1, 1, words, sizeof words), LT_CUDA_SUCCESS);
  assert_int_equal(words[0], 0xa5a5a5a5);
  assert_int_equal(words[1], 0xa5a5a5a5);
}

TEST(work_runs_only_when_something_needs_it) {
  start(0);
  char *flags = pinned_zeros(3);
  cu_stream stream = new_stream(), other = new_stream();
  cu_event event = new_event();
  OK(cuMemsetD8Async((uintptr_t)flags, 1, 1, stream));
  OK(cuEventRecord(event, stream));
  OK(cuMemsetD8Async((uintptr_t)flags + 1, 1, 1, stream));
  OK(cuMemsetD8Async((uintptr_t)flags + 2, 1, 1, other));
  OK(cuStreamSynchronize(other));
  assert_memory_equal(flags, "\0\0\1", 3);
  OK(cuStreamWaitEvent(other, event, 0));
  OK(cuStreamSynchronize(other));
  assert_memory_equal(flags, "\1\0\1", 3);
}

TEST(polling_fails_at_first_and_then_makes_progress) {
  start(0);
  char *flags = pinned_zeros(1000);
  cu_stream stream = new_stream();
  for (int i = 0; i < 1000; i++)
    OK(cuMemsetD8Async((uintptr_t)(flags + i), 1, 1, stream));
  GIVES(NOT_READY, cuStreamQuery(stream));
  assert_int_equal(flags[0], 0);
  int polls = 0;
  while (polls < 100 && cu.cuStreamQuery(stream) == LT_CUDA_ERROR_NOT_READY)
    polls++;
  assert_in_range(polls, 1, 99);
  assert_int_equal(flags[999], 1);
}

TEST(kernels_fault_just_outside_each_kind_of_memory) {
  static const char *const bodies[] = {
      "st.u8 [%out+8], 1;",
      "ld.u8 %r0, [%out+-1];",
      "ld.global.u32 %r0, [variable+4];",
      "ld.shared.u32 %r0, [common+4096];",
      ".local .u32 own; ld.local.u32 %r0, [own+4];",
      "cvta.shared.u64 %d0, common; ld.global.u32 %r0, [%d0];",
  };
  for (size_t i = 0; i < COUNT_OF(bodies); i++) {
    uint64_t out;
    start(0);
    cu_function function = kernel_from(".global .u32 variable; .shared .u32 common;", bodies[i]);
    assert_int_equal(run(function, 1, 1, &out, sizeof out), LT_CUDA_ERROR_ILLEGAL_ADDRESS);
    OK(cuDevicePrimaryCtxRelease(0));
  }
}

TEST(a_fault_spoils_only_its_own_context) {
  cu_context first = start_with("sm_90,sm_90");
  cu_address freed = device_zeros(8);
  OK(cuMemFree(freed));
  assert_int_not_equal(device_zeros(8), freed);
  assert_int_equal(launch(kernel_from("", "st.u8 [%out], 1;"), 1, 1, NULL, freed), 0);
  start(1);
  OK(cuCtxSynchronize());
  OK(cuCtxSetCurrent(first));
  GIVES(ILLEGAL_ADDRESS, cuCtxSynchronize());
  start(1);
  OK(cuCtxSynchronize());
}

TEST(handles_belong_to_their_context) {
  start_with("sm_90,sm_90");
  cu_function foreign = kernel_from("", "");
  cu_stream stream = new_stream();
  cu_event event = new_event();
  start(1);
  assert_int_equal(launch(foreign, 1, 1, NULL, 0), LT_CUDA_ERROR_INVALID_HANDLE);
  assert_int_equal(launch(kernel_from("", ""), 1, 1, stream, 0), LT_CUDA_ERROR_INVALID_HANDLE);
  GIVES(INVALID_HANDLE, cuEventRecord(event, new_stream()));
  OK(cuEventRecord(event, stream));
  OK(cuStreamWaitEvent(new_stream(), event, 0));
}

TEST(kernels_reach_a_peer_only_after_access_is_enabled) {
  uint32_t value;
  cu_context first = start_with("sm_90,sm_90,sm_90:nopeer");
  cu_address address = device_zeros(4);
  cu_context second = start(1);
  OK(cuCtxEnablePeerAccess(first, 0));
  GIVES(PEER_ACCESS_ALREADY_ENABLED, cuCtxEnablePeerAccess(first, 0));
  assert_int_equal(launch(kernel_from("", "st.u32 [%out], 7;"), 1, 1, NULL, address), 0);
  OK(cuCtxSynchronize());

  cu_context third = start(2);
  cu_address copy = device_zeros(4);
  GIVES(PEER_ACCESS_UNSUPPORTED, cuCtxEnablePeerAccess(first, 0));
  GIVES(INVALID_VALUE, cuMemcpyPeerAsync(copy, third, address, second, 4, NULL));
  OK(cuMemcpyPeerAsync(copy, third, address, first, 4, NULL));
  OK(cuMemcpyDtoH(&value, copy, 4));
  assert_int_equal(value, 7);
  assert_int_equal(control.count(CUDA_DOUBLE_BYTES_BETWEEN_DEVICES, 2), 4);
  assert_int_equal(launch(kernel_from("", "st.u32 [%out], 7;"), 1, 1, NULL, address), 0);
  GIVES(ILLEGAL_ADDRESS, cuCtxSynchronize());
}

TEST(registered_ranges_may_not_share_a_page_or_be_overrun) {
  static _Alignas(4096) char buffer[4096];
  start(0);
  OK(cuMemHostRegister(buffer, 100, 0));
  GIVES(HOST_MEMORY_ALREADY_REGISTERED, cuMemHostRegister(buffer + 200, 100, 0));
  GIVES(INVALID_VALUE, cuMemcpyHtoDAsync(device_zeros(KIB), buffer + 50, 51, NULL));
  GIVES(INVALID_VALUE, cuMemHostUnregister(buffer + 50));
}

TEST(specific_code_suits_one_architecture) {
  cu_module module;
  start_with("sm_91");
  GIVES(INVALID_PTX, cuModuleLoadData(&module, ".version 8.0\n.target sm_90a\n"));
  GIVES(INVALID_PTX, cuModuleLoadData(&module, ".version 8.7\n.target sm_100\n"));
  OK(cuModuleLoadData(&module, read_image("sample.sm_90.cubin")));
  GIVES(NO_BINARY_FOR_GPU, cuModuleLoadData(&module, read_image("sample.sm_90a.cubin")));
  GIVES(NO_BINARY_FOR_GPU, cuModuleLoadData(&module, read_image("cuda12.sm_90a.cubin")));
}

static void use_destroyed_stream(void) {
  start(0);
  cu_stream stream = new_stream();
  OK(cuStreamDestroy(stream));
  cu.cuStreamQuery(stream);
}

static void free_under_another_device(void) {
  start_with("sm_90,sm_90");
  void *pinned = pinned_zeros(8);
  start(1);
  OK(cuMemcpyHtoDAsync(device_zeros(8), pinned, 8, NULL));
  OK(cuMemFreeHost(pinned));
  cu.cuCtxSynchronize();
}

static void deadlock(void) {
  uint64_t out;
  start(0);
  run(kernel_from("", "barrier.sync 1, 64;"), 1, 32, &out, sizeof out);
}

TEST(undefined_behaviour_aborts) {
  assert_aborts(use_destroyed_stream, "is not a live stream");
  assert_aborts(free_under_another_device, "freed while a copy or fill was pending");
  assert_aborts(deadlock, "deadlocked");
}

static void ask_for_unknown_attribute(void) {
  start(0);
  attribute(21);
}

static void run_unknown_instruction(void) {
  uint64_t out;
  start(0);
  run(kernel_from("", "dp4a.u32.u32 %r0, %t, %t, %t;"), 1, 1, &out, sizeof out);
}

TEST(what_is_not_modelled_aborts) {
  assert_aborts(ask_for_unknown_attribute, "attribute 21 is not modelled");
  assert_aborts(run_unknown_instruction, "not modelled: dp4a.u32.u32");
}

static void launch_without_ptx(void) {
  cu_module module;
  uint64_t zero = 0;
  start(0);
  OK(cuModuleLoadData(&module, read_image("bare.sm_90.cubin")));
  cu.cuLaunchKernel(kernel(module, "add_seed"), 1, 1, 1, 1, 1, 1, 0, NULL,
                    (void *[]){&zero, &zero, &zero}, NULL);
}

TEST(a_cubin_without_ptx_aborts_at_launch) {
  read_image("bare.sm_90.cubin"); /* A skip must happen here, and not in the child. */
  assert_aborts(launch_without_ptx, "build it with -lineinfo");
}

const struct CMUnitTest strictness_tests[] = {
    cmocka_unit_test(the_host_faults_on_device_memory),
    cmocka_unit_test(fresh_memory_is_poisoned),
    cmocka_unit_test(work_runs_only_when_something_needs_it),
    cmocka_unit_test(polling_fails_at_first_and_then_makes_progress),
    cmocka_unit_test(kernels_fault_just_outside_each_kind_of_memory),
    cmocka_unit_test(a_fault_spoils_only_its_own_context),
    cmocka_unit_test(handles_belong_to_their_context),
    cmocka_unit_test(kernels_reach_a_peer_only_after_access_is_enabled),
    cmocka_unit_test(registered_ranges_may_not_share_a_page_or_be_overrun),
    cmocka_unit_test(specific_code_suits_one_architecture),
    cmocka_unit_test(undefined_behaviour_aborts),
    cmocka_unit_test(what_is_not_modelled_aborts),
    cmocka_unit_test(a_cubin_without_ptx_aborts_at_launch),
    {0},
};
