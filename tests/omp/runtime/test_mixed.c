/* Tests a process that holds code from several toolchains. The main program is built by clang 22
 * for the CPU. */
#include "harness.h"

#define CPU_PART_19 PROGRAM_DIR "/runtime_part.19-cpu"
#define GPU_PART_19 PROGRAM_DIR "/runtime_part.19-gpu"

static void clang_19_and_22_share_one_mapping_table(void **state) {
  (void)state;
  assert_prints(RUN(format("two_libraries " CPU_PART_19 " %s", built("part"))),
                "value 24, calls 2\n");
  assert_prints(RUN_WITH(PLAIN_HOST, format("two_libraries %s " CPU_PART_19, built("part")), NULL),
                "value 24, calls 2\n");
}

static void clang_19_and_22_share_a_gpu_though_their_device_runtimes_differ(void **state) {
  (void)state;
  const char *words = "two_libraries " GPU_PART_19 " " PROGRAM_DIR "/runtime_part.22-gpu";
  assert_prints(RUN_WITH(PLAIN_HOST, words, NULL), "value 24, calls 2\n");
  assert_occurs(driver_log(), "module loaded", 2);
}

static void dlopen_appends_devices_and_renumbers_none(void **state) {
  (void)state;
  assert_prints(RUN("append_devices " GPU_PART_19, "CUDA_DOUBLE_DEVICES=sm_90,sm_90"),
                "1 then 3 devices\nlibrary 1\nstill 3, device\n");
  assert_occurs(driver_log(), "launch", 1);
  assert_contains(driver_log(), "launch device=1");
}

static void gpus_come_first_among_libraries_that_are_there_from_the_start(void **state) {
  (void)state;
  const char *list = RUN("list", "LD_PRELOAD=" GPU_PART_19)->out;
  assert_contains(list, "Device 0 (cuda:0)");
  assert_contains(list, "Device 1 (cpu:0)");
}

static void the_host_runs_a_library_that_does_not_fit_the_device(void **state) {
  (void)state;
  const char *warning = warning_of(RUN("use_incompatible_library " GPU_PART_19),
                                   "device\nvalue 8, calls 0\ndevice\n");
  assert_contains(warning, "no image of the library that holds this region fits its device");
  assert_contains(warning, "cpu:0 (");
  assert_contains(warning, "sm_90 cubin");
  assert_lacks(driver_log(), "context");
  assert_contains(
      error_of(RUN("use_incompatible_library " GPU_PART_19, "OMP_TARGET_OFFLOAD=mandatory")),
      "sm_90 cubin");
}

static void the_host_cannot_run_a_library_whose_data_is_on_the_device(void **state) {
  (void)state;
  assert_contains(error_of(RUN("use_incompatible_library " GPU_PART_19 " mapped")),
                  "The host cannot run the region instead");
}

const struct test mixed_tests[] = {
    TEST(clang_19_and_22_share_one_mapping_table, CPU),
    TEST(clang_19_and_22_share_a_gpu_though_their_device_runtimes_differ, CPU),
    TEST(dlopen_appends_devices_and_renumbers_none, CPU),
    TEST(gpus_come_first_among_libraries_that_are_there_from_the_start, CPU),
    TEST(the_host_runs_a_library_that_does_not_fit_the_device, CPU),
    TEST(the_host_cannot_run_a_library_whose_data_is_on_the_device, CPU),
    {0},
};
