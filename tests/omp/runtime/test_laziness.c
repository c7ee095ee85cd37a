/* Tests that nothing is loaded, started or opened before the program needs it, or more than
 * once. */
#include <signal.h>

#include "harness.h"

#define FOUR_GPUS "CUDA_DOUBLE_DEVICES=sm_90,sm_90,sm_90,sm_90"

static void a_stock_program_runs_without_llvm_or_a_cxx_library(void **state) {
  (void)state;
  const struct process *process = RUN("run_and_list_libraries");
  assert_status(process, 0);
  assert_memory_equal(process->out, "device\n", 7);
  assert_contains(process->out, format(LIGHTER_LIB_DIR "/libomptarget.so.%.2s.1\n", toolchain));
  assert_contains(process->out, "/liblighter.so.1\n");
  assert_lacks(process->out, "libLLVM");
  if (!IS_SANITIZED) /* UBSan's runtime needs it */
    assert_lacks(process->out, "libstdc++");
  assert_occurs(process->out, "/libomp.so", 1);
}

static void a_program_for_the_cpu_never_loads_a_gpu_driver(void **state) {
  (void)state;
  assert_prints(RUN("round_trip"), "21 on the device\n");
  assert_string_equal(driver_log(), "");
  warning_of(RUN("run", "LIGHTER_CPU_DEVICES=0"), "host\nhost\n"); /* not even to explain */
  assert_string_equal(driver_log(), "");
}

static void a_program_that_runs_no_region_loads_no_driver(void **state) {
  (void)state;
  assert_prints(RUN("idle"), "");
  assert_string_equal(driver_log(), "");
}

static void a_program_that_runs_no_region_never_starts_libomp(void **state) {
  (void)state;
  assert_prints(RUN("idle", "OMP_DISPLAY_ENV=true"), "");
  assert_contains(RUN("run", "OMP_DISPLAY_ENV=true")->err, "OPENMP DISPLAY ENVIRONMENT");
}

static void registration_opens_no_file_and_starts_no_thread(void **state) {
  (void)state;
  SKIP_UNLESS(!IS_SANITIZED, "a sanitizer opens files and starts threads");
  const struct process *process = RUN("idle", "SUBJECT_SANDBOX=1");
  SKIP_UNLESS(process->status != TEST_SKIPPED, "this system has no seccomp filters");
  assert_prints(process, "");
  assert_int_equal(RUN("run", "SUBJECT_SANDBOX=1")->status, 128 + SIGSYS); /* the filter works */
}

static void counting_and_listing_create_no_context(void **state) {
  (void)state;
  assert_prints(RUN("count", FOUR_GPUS), "4\n");
  assert_string_equal(driver_log(), "library loaded\ninit devices=4\nshut down\n");
  assert_occurs(RUN("list", FOUR_GPUS)->out, "sm_90\n  UID", 4);
  assert_lacks(driver_log(), "context");
}

static void using_gpu_2_of_4_opens_no_other(void **state) {
  (void)state;
  assert_prints(RUN("run 2", FOUR_GPUS), "device\n");
  assert_occurs(driver_log(), "context created", 1);
  assert_contains(driver_log(), "launch device=2");
  assert_int_equal(occurrences(driver_log(), "device="), occurrences(driver_log(), "device=2"));
}

static void concurrent_first_uses_start_each_stage_once(void **state) {
  (void)state;
  for (int round = 0; round < 10; round++) {
    const struct process *process = RUN("concurrent_first_use", FOUR_GPUS, "LIGHTER_CPU_DEVICES=4",
                                        "LIGHTER_LOG=info", "SUBJECT_TOOL=slow");
    assert_status(process, 0);
    assert_occurs(process->out, "device\n", 16);
    assert_occurs(process->err, "started platform", 1);
    assert_occurs(process->err, "opened", 2);
    assert_occurs(process->out, "initialize", 2);
    assert_occurs(process->out, "\nload", 2);
    assert_occurs(driver_log(), "context created", 2 * on_gpu());
    assert_occurs(driver_log(), "module loaded", 2 * on_gpu());
  }
}

static void the_applications_context_and_flags_are_left_alone(void **state) {
  (void)state;
  assert_prints(RUN("own_context", FOUR_GPUS), "device, flags 4\ndevice, flags 0\n");
}

static void two_devices_share_no_globals_and_leave_no_file(void **state) {
  (void)state;
  char folder[] = "/tmp/lighter-test-XXXXXX";
  assert_non_null(mkdtemp(folder));
  const struct process *process = RUN(format("count_on_two_devices %s", built("part")),
                                      "LIGHTER_CPU_DEVICES=2", format("TMPDIR=%s", folder));
  assert_int_equal(rmdir(folder), 0);
  assert_prints(process, "1\n2\n1\n3\n4\nfrom memory\n");
}

const struct test laziness_tests[] = {
    TEST(a_stock_program_runs_without_llvm_or_a_cxx_library, CPU | GPU),
    TEST(a_program_for_the_cpu_never_loads_a_gpu_driver, CPU),
    TEST(a_program_that_runs_no_region_loads_no_driver, GPU),
    TEST(a_program_that_runs_no_region_never_starts_libomp, CPU | GPU),
    TEST(registration_opens_no_file_and_starts_no_thread, CPU | GPU),
    TEST(counting_and_listing_create_no_context, GPU),
    TEST(using_gpu_2_of_4_opens_no_other, GPU),
    TEST(concurrent_first_uses_start_each_stage_once, CPU | GPU),
    TEST(the_applications_context_and_flags_are_left_alone, GPU),
    TEST(two_devices_share_no_globals_and_leave_no_file, CPU),
    {0},
};
