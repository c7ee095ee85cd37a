/* Tests that when no device fits the program's images, one message lists the devices and says why
 * each was rejected. */
#include "harness.h"

#define WRONG_GPUS "CUDA_DOUBLE_DEVICES=sm_70,broken,sm_90:prohibited", "LIGHTER_CPU_DEVICES=0"

static void one_warning_names_images_devices_and_reasons(void **state) {
  (void)state;
  const char *warning =
      warning_of(RUN_AS("two_gpus", "run", "CUDA_DOUBLE_DEVICES=sm_70,broken,sm_90:prohibited"),
                 "host\nhost\n");
  assert_contains(warning, "no device fits this program's images (");
  assert_occurs(warning, "sm_80 cubin", 3); /* in the list, for the GPU and for the CPU */
  assert_occurs(warning, "sm_90 cubin", 3);
  assert_contains(warning, ", sm_70): sm_");
  assert_contains(warning, "\n  cuda:1: cuDevice");
  assert_contains(warning, "\n  cuda:2: its compute mode is set to prohibited");
  assert_contains(warning, "\n  cpu:0 (");
  assert_contains(warning, "The host does the work instead.");
  assert_lacks(driver_log(), "context");
}

static void concurrent_first_uses_get_one_warning(void **state) {
  (void)state;
  const struct process *process = RUN("concurrent_first_use", WRONG_GPUS);
  assert_status(process, 0);
  assert_occurs(process->out, "host\n", 16);
  assert_occurs(process->err, "lighter: ", 1);
  error_of(RUN("concurrent_first_use", WRONG_GPUS, "OMP_TARGET_OFFLOAD=mandatory"));
}

static void mandatory_offloading_makes_the_same_text_fatal(void **state) {
  (void)state;
  static const char head[] = "lighter: warning: ", tail[] = "  The host does the work instead.\n";
  const char *warning = warning_of(RUN("run", WRONG_GPUS), "host\nhost\n") + strlen(head);
  const char *text = format("%.*s", (int)(strlen(warning) - strlen(tail)), warning);
  assert_contains(text, "no device fits this program's images");
  assert_contains(text, on_gpu() ? "sm_70" : "cpu: ");

  const struct process *process = RUN("run", WRONG_GPUS, "OMP_TARGET_OFFLOAD=mandatory");
  assert_contains(error_of(process), text);
  assert_contains(process->err, "devices.c:");
  assert_string_equal(process->out, "");
  assert_prints(RUN("count", WRONG_GPUS, "OMP_TARGET_OFFLOAD=mandatory"), "0\n");
  /* With no devices, routines take 0 as the host's device number. */
  assert_prints(RUN("allocate 0", WRONG_GPUS, "OMP_TARGET_OFFLOAD=mandatory"), "ok\n");
  assert_contains(error_of(RUN("allocate 1", WRONG_GPUS, "OMP_TARGET_OFFLOAD=mandatory")),
                  "no device fits");
}

static void memory_routines_follow_regions_to_the_host(void **state) {
  (void)state;
  warning_of(RUN("round_trip", WRONG_GPUS), "21 on the host\n");
}

static void a_driver_that_does_not_start_is_the_reason(void **state) {
  (void)state;
  assert_contains(warning_of(RUN("run 0", "CUDA_DOUBLE_DEVICES="), "host\n"), "NO_DEVICE");
  assert_contains(warning_of(RUN("run 0", "LIGHTER_DEVICES=cpu"), "host\n"),
                  "cuda: LIGHTER_DEVICES=\"cpu\" leaves it out");
}

static void a_requirement_that_is_not_met_is_the_reason(void **state) {
  (void)state;
  const char *warning = warning_of(RUN_AS("requires", "share"), "0 devices, host, accessible\n");
  assert_contains(warning, "sm_90): the program requires unified_shared_memory");
  assert_lacks(driver_log(), "context");
}

static void no_device_offers_reverse_offload(void **state) {
  (void)state;
  assert_contains(
      warning_of(RUN("count_and_run", "SUBJECT_IMAGES=reverse_offload"), "0 devices, host\n"),
      "the program requires reverse_offload");
}

const struct test no_device_tests[] = {
    TEST(one_warning_names_images_devices_and_reasons, GPU),
    TEST(concurrent_first_uses_get_one_warning, CPU | GPU),
    TEST(mandatory_offloading_makes_the_same_text_fatal, CPU | GPU),
    TEST(memory_routines_follow_regions_to_the_host, CPU | GPU),
    TEST(a_driver_that_does_not_start_is_the_reason, GPU),
    TEST(a_requirement_that_is_not_met_is_the_reason, GPU),
    TEST(no_device_offers_reverse_offload, CPU | GPU),
    {0},
};
