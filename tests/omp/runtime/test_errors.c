/* Tests the error messages and warnings that users see. */
#include "harness.h"

/* Like error_of, but also checks that the message contains each of the `details` lines that the
 * subject printed: source locations and addresses. */
static const char *detailed_error_of(const struct process *process, int details) {
  const char *error = error_of(process);
  assert_occurs(process->out, "\n", details);
  for (const char *line = process->out; *line; line = strchr(line, '\n') + 1)
    assert_contains(error, format("%.*s", (int)strcspn(line, "\n"), line));
  assert_lacks(error, "-g");
  return error;
}

static void an_overlap_names_both_mappings_and_both_source_locations(void **state) {
  (void)state;
  const char *error = detailed_error_of(RUN("overlap"), 4);
  assert_contains(error, "'field[8:32]' (256 bytes");
  assert_contains(error, "'field[0:16]' (128 bytes");
  assert_lacks(driver_log(), "launch");
}

static void an_error_without_debug_information_suggests_g(void **state) {
  (void)state;
  const char *error = error_of(RUN_AS("no_debug", "overlap"));
  assert_contains(error, "the 256 bytes at 0x");
  assert_contains(error, "the 128 bytes at 0x");
  assert_contains(error, "Build with -g");
  assert_lacks(error, "unknown");
}

static void present_names_what_is_absent(void **state) {
  (void)state;
  static const char *const scenarios[] = {"absent target", "absent update", "absent exit",
                                          "absent alias"};
  for (int i = 0; i < 4; i++) {
    const char *error = detailed_error_of(RUN(scenarios[i]), 2);
    assert_contains(error, "'missing' (16 bytes");
    assert_contains(error, "'present'");
  }
}

static void a_strided_update_that_cannot_be_placed_is_refused(void **state) {
  (void)state;
  if (strcmp(toolchain, "22") < 0)
    assert_prints(RUN("strided_members"), "survived\n");
  else
    assert_contains(detailed_error_of(RUN("strided_members"), 1), "a directive of its own");
}

static void kernel_arguments_from_other_compilers_are_refused(void **state) {
  (void)state;
  assert_contains(error_of(RUN("arguments_of_version 2")), "kernel arguments of version 2;");
  assert_contains(error_of(RUN("arguments_of_version 6")), "kernel arguments of version 6;");
}

static void running_out_of_memory_names_the_variable_and_the_device(void **state) {
  (void)state;
  const char *error = detailed_error_of(RUN("exhaust"), 1);
  assert_contains(error, "cannot map 'vast[0:size]'");
  assert_contains(error, on_gpu() ? "cuda:0" : "cpu:0");
  assert_contains(error, "cannot allocate");
}

static void a_gpu_that_is_full_says_so(void **state) {
  (void)state;
  const char *error = error_of(RUN("map_and_copy", "CUDA_DOUBLE_FAIL=cuMemAlloc:1+:2"));
  assert_contains(error, "cannot map 'samples' (100 bytes");
  assert_contains(error, "OUT_OF_MEMORY");
}

static void a_fault_names_its_kernel_and_is_not_run_again(void **state) {
  (void)state;
  const char *error =
      detailed_error_of(RUN("fault", "CUDA_DOUBLE_DEVICES=sm_90,sm_90", "OMP_DEFAULT_DEVICE=1"), 1);
  assert_contains(error, "device 1: the kernel \"__omp_offloading_");
  assert_contains(error, "scenario_fault");
  assert_contains(error, "cuda:1");
  assert_contains(error, "ILLEGAL_ADDRESS");
  assert_occurs(driver_log(), "launch", 1);
}

static void an_image_that_the_driver_refuses_is_fatal(void **state) {
  (void)state;
  const struct process *process = RUN("run", "CUDA_DOUBLE_FAIL=cuModuleLoadDataEx:1:200");
  assert_contains(error_of(process), "INVALID_IMAGE");
  assert_string_equal(process->out, "");
}

static void omp_invalid_device_is_fatal(void **state) {
  (void)state;
  assert_contains(error_of(RUN("run -2")), "omp_invalid_device");
  assert_contains(error_of(RUN("allocate -2")), "omp_invalid_device");
  assert_contains(error_of(RUN("run -2", "OMP_TARGET_OFFLOAD=disabled")), "omp_invalid_device");
  for (int call = 0; call < 9; call++)
    assert_contains(error_of(RUN(format("use_invalid_device %d -2", call))), "omp_invalid_device");
}

static void an_unknown_device_number_is_fatal_if_offloading_is_mandatory(void **state) {
  (void)state;
  for (int call = 0; call < 9; call++) {
    const char *words = format("use_invalid_device %d 7", call);
    assert_status(RUN(words), 0);
    assert_contains(error_of(RUN(words, "OMP_TARGET_OFFLOAD=mandatory")), "there is no device 7");
  }
}

static void sections_that_cannot_be_joined_are_refused(void **state) {
  (void)state;
  const char *error = detailed_error_of(RUN("two_sections"), 2);
  assert_contains(error, "'cells[0:4]' (16 bytes");
  assert_contains(error, "the program has taken its device address");
  assert_contains(detailed_error_of(RUN("two_sections_and_a_stored_address"), 2),
                  "a kernel has stored its device address");
}

static void another_gpus_memory_cannot_be_mapped(void **state) {
  (void)state;
  const struct process *process =
      RUN("map_another_devices_memory", "CUDA_DOUBLE_DEVICES=sm_90,sm_90");
  assert_contains(detailed_error_of(process, 1), "not the host's memory, but cuda:1's");
}

static void a_program_without_images_gets_errors_too(void **state) {
  (void)state;
  assert_prints(RUN_AS("no_images", "allocate 0"), "ok\n");
  assert_contains(error_of(RUN_AS("no_images", "allocate -2")), "omp_invalid_device");
  assert_contains(error_of(RUN_AS("no_images", "allocate 3", "OMP_TARGET_OFFLOAD=mandatory")),
                  "there is no device 3: the program has no device code");
}

static void routines_say_why_they_refuse(void **state) {
  (void)state;
  const struct process *process = RUN("misuse");
  assert_status(process, 0);
  assert_occurs(process->err, "runs past the end of the 16 bytes allocated at", 3);
  assert_occurs(process->err, "wrap around the address space", 2);
  assert_contains(process->err, "omp_target_memcpy: the source is null");
  assert_contains(process->err, "was not associated on device 0");
  assert_occurs(process->err, "error: omp_target_free: ", 3);
  assert_occurs(process->err, "it was not allocated here, or has been freed already", 2);
  assert_contains(process->err, "it is 1 bytes into the allocation at");
}

static void record_and_replay_are_not_supported(void **state) {
  (void)state;
  const struct process *process = RUN("record_and_replay");
  assert_status(process, 0);
  assert_occurs(process->err, "recording and replaying kernels is not supported", 2);
}

const struct test error_tests[] = {
    TEST(an_overlap_names_both_mappings_and_both_source_locations, CPU | GPU),
    TEST(an_error_without_debug_information_suggests_g, CPU),
    TEST(present_names_what_is_absent, CPU | GPU),
    TEST(a_strided_update_that_cannot_be_placed_is_refused, CPU),
    TEST(kernel_arguments_from_other_compilers_are_refused, CPU),
    TEST(running_out_of_memory_names_the_variable_and_the_device, CPU | GPU),
    TEST(a_gpu_that_is_full_says_so, GPU),
    TEST(a_fault_names_its_kernel_and_is_not_run_again, GPU),
    TEST(an_image_that_the_driver_refuses_is_fatal, GPU),
    TEST(omp_invalid_device_is_fatal, CPU | GPU),
    TEST(an_unknown_device_number_is_fatal_if_offloading_is_mandatory, CPU | GPU),
    TEST(sections_that_cannot_be_joined_are_refused, CPU | GPU),
    TEST(another_gpus_memory_cannot_be_mapped, GPU),
    TEST(a_program_without_images_gets_errors_too, CPU),
    TEST(routines_say_why_they_refuse, CPU | GPU),
    TEST(record_and_replay_are_not_supported, CPU),
    {0},
};
