/* Tests the environment variables of OpenMP, LLVM and Lighter. */
#include "harness.h"

#define THREE_DEVICES "CUDA_DOUBLE_DEVICES=sm_90,sm_90,sm_90", "LIGHTER_CPU_DEVICES=3"

static void disabled_offloading_is_silent_and_starts_nothing(void **state) {
  (void)state;
  assert_prints(RUN("count", "OMP_TARGET_OFFLOAD=disabled"), "0\n");
  assert_prints(RUN("round_trip", "OMP_TARGET_OFFLOAD=DISABLED", "LIGHTER_LOG=debug"),
                "21 on the host\n");
  assert_string_equal(driver_log(), "");
}

static void mandatory_offloading_still_allows_the_host_by_number(void **state) {
  (void)state;
  assert_prints(RUN("run 0 1", "OMP_TARGET_OFFLOAD=mandatory"), "device\nhost\n");
  assert_prints(RUN("allocate -1", "OMP_TARGET_OFFLOAD=mandatory"), "ok\n");
}

static void the_default_device_is_the_one_that_is_opened(void **state) {
  (void)state;
  const struct process *process =
      RUN("round_trip", THREE_DEVICES, "OMP_DEFAULT_DEVICE=2", "LIGHTER_LOG=info");
  assert_string_equal(process->out, "21 on the device\n");
  assert_occurs(process->err, "opened", 1);
  assert_contains(process->err, on_gpu() ? "opened cuda:2" : "opened cpu:2");
}

static void an_absent_default_device_falls_back_to_the_host(void **state) {
  (void)state;
  static const char text[] = "there is no device 7: the devices are numbered 0 to 2";
  assert_prints(RUN("round_trip", THREE_DEVICES, "OMP_DEFAULT_DEVICE=3"), "21 on the host\n");
  assert_contains(
      warning_of(RUN("round_trip", THREE_DEVICES, "OMP_DEFAULT_DEVICE=7"), "21 on the host\n"),
      text);
  assert_contains(error_of(RUN("round_trip", THREE_DEVICES, "OMP_DEFAULT_DEVICE=7",
                               "OMP_TARGET_OFFLOAD=mandatory")),
                  text);
}

static void each_bit_of_info_prints_its_own_lines(void **state) {
  (void)state;
  static const char *const lines[] = {
      "enter data with 1 item\n", "found 'samples'", "the mapping table has",
      ": mapping 'samples'",      "launching",       "copying 'samples' (100 bytes",
  };
  enum { BITS = sizeof lines / sizeof *lines };
  for (int bit = 0; bit < BITS; bit++) {
    const struct process *process = RUN("map_and_copy", format("LIBOMPTARGET_INFO=%#x", 1 << bit));
    assert_string_equal(process->out, "1\n");
    for (int i = 0; i < BITS; i++)
      if ((strstr(process->err, lines[i]) != NULL) != (i == bit))
        fail_msg("bit %d and \"%s\":\n%s", bit, lines[i], process->err);
  }
  const char *all = RUN("map_and_copy", "LIBOMPTARGET_INFO=-1", "LIGHTER_LOG=off")->err;
  for (int i = 0; i < BITS; i++)
    assert_contains(all, lines[i]);
  assert_contains(all, "memory.c:");
}

static void stack_and_heap_sizes_reach_the_gpu_before_its_image(void **state) {
  (void)state;
  assert_prints(RUN("run 0", "LIBOMPTARGET_STACK_SIZE=0x1000", "LIBOMPTARGET_HEAP_SIZE= 64m"),
                "device\n");
  assert_contains(driver_log(), "limit set device=0 limit=0 value=4096\n"
                                "limit set device=0 limit=2 value=67108864\nimage received");
  assert_prints(RUN("run 0"), "device\n");
  assert_lacks(driver_log(), "limit");
  assert_contains(
      warning_of(RUN("run 0", "LIBOMPTARGET_HEAP_SIZE=1G", "CUDA_DOUBLE_FAIL=cuCtxSetLimit:1:2"),
                 "device\n"),
      "ignoring LIBOMPTARGET_HEAP_SIZE");
}

/* Returns the devices' labels, in the order of their OpenMP device numbers. */
static const char *devices_with(const char *selector, const char *more) {
  const char *setting = format("LIGHTER_DEVICES=%s", selector), *labels = "";
  const struct process *process =
      RUN_AS("both", "list", "CUDA_DOUBLE_DEVICES=sm_90,sm_90,sm_90", setting, more);
  assert_status(process, 0);
  assert_string_equal(process->err, "");
  for (const char *line = process->out; (line = strstr(line, "Device ")); line++)
    if (line == process->out || line[-1] == '\n') {
      const char *label = strchr(line, '(') + 1;
      labels = format("%s%.*s ", labels, (int)strcspn(label, ")"), label);
    }
  return labels;
}

static void lighter_devices_orders_and_excludes(void **state) {
  (void)state;
  assert_string_equal(devices_with("cuda:2, CPU ,cuda:0", NULL), "cuda:2 cpu:0 cuda:0 ");
  assert_string_equal(devices_with("!cuda:1", NULL), "cuda:0 cuda:2 cpu:0 ");
  assert_string_equal(devices_with("cuda:rank", "SLURM_LOCALID=4"), "cuda:1 ");
  assert_string_equal(devices_with("!cuda", NULL), "cpu:0 ");
  assert_string_equal(driver_log(), "");
  assert_prints(RUN("run 0", THREE_DEVICES, "LIGHTER_DEVICES=cuda:2"), "device\n");
  assert_contains(driver_log(), "launch device=2");
}

static void a_bad_value_gets_a_warning_and_is_ignored(void **state) {
  (void)state;
  static const char *const names[] = {
      "LIGHTER_DEVICES",   "LIGHTER_CPU_DEVICES",     "LIGHTER_LOG",
      "LIBOMPTARGET_INFO", "LIBOMPTARGET_STACK_SIZE", "LIBOMPTARGET_HEAP_SIZE"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++)
    assert_contains(warning_of(RUN("run", format("%s=lots", names[i])), "device\ndevice\n"),
                    format("ignoring %s=\"lots\"", names[i]));
}

static void lighter_log_sets_the_log_level(void **state) {
  (void)state;
  assert_prints(RUN("run 7", "LIGHTER_LOG=error"), "host\n");
  error_of(RUN("run -2", "LIGHTER_LOG=Error"));
  const struct process *process = RUN("run -2", "LIGHTER_LOG=off");
  assert_status(process, 1);
  assert_string_equal(process->err, "");
  assert_contains(RUN("run", "LIGHTER_LOG=info")->err, "lighter: started platform");
}

const struct test settings_tests[] = {
    TEST(disabled_offloading_is_silent_and_starts_nothing, CPU | GPU),
    TEST(mandatory_offloading_still_allows_the_host_by_number, CPU | GPU),
    TEST(the_default_device_is_the_one_that_is_opened, CPU | GPU),
    TEST(an_absent_default_device_falls_back_to_the_host, CPU | GPU),
    TEST(each_bit_of_info_prints_its_own_lines, CPU | GPU),
    TEST(stack_and_heap_sizes_reach_the_gpu_before_its_image, GPU),
    TEST(lighter_devices_orders_and_excludes, GPU),
    TEST(a_bad_value_gets_a_warning_and_is_ignored, CPU | GPU),
    TEST(lighter_log_sets_the_log_level, CPU),
    {0},
};
