/* Tests that LIGHTER_WARMUP opens the default device, and no other, before the program uses it. */
#include "harness.h"

#define WARM "LIGHTER_WARMUP=1"
#define FOUR_GPUS "CUDA_DOUBLE_DEVICES=sm_70,sm_90,sm_90,sm_90"

static void assert_only_context_is_on(int gpu) {
  assert_occurs(driver_log(), "context created", 1);
  assert_contains(driver_log(), format("context created device=%d", gpu));
}

static void the_first_gpu_that_fits_is_opened_and_nothing_is_loaded(void **state) {
  (void)state;
  assert_prints(RUN("await_context", WARM, FOUR_GPUS), "");
  assert_only_context_is_on(1);
  assert_lacks(driver_log(), "module");
}

static void regions_use_the_gpu_that_was_opened(void **state) {
  (void)state;
  assert_prints(RUN("await_context run", WARM, FOUR_GPUS, "OMP_DEFAULT_DEVICE=2"), "device\n");
  assert_only_context_is_on(3);
  assert_prints(RUN("await_context run", WARM, FOUR_GPUS, "LIGHTER_DEVICES=cuda:rank",
                    "OMPI_COMM_WORLD_LOCAL_RANK=2"),
                "device\n");
  assert_only_context_is_on(2);
}

static void a_program_may_offload_or_exit_during_warmup(void **state) {
  (void)state;
  for (int round = 0; round < 10; round++) {
    assert_prints(RUN("run", WARM), "device\ndevice\n");
    assert_only_context_is_on(0);
    assert_prints(RUN("idle", WARM), "");
    assert_int_equal(occurrences(driver_log(), "init"), occurrences(driver_log(), "shut down"));
  }
}

static void a_failure_is_reported_at_first_use(void **state) {
  (void)state;
  assert_prints(RUN("idle", WARM, "CUDA_DOUBLE_DEVICES=sm_90:noctx"), "");
  assert_contains(warning_of(RUN("run", WARM, "CUDA_DOUBLE_DEVICES=sm_90:noctx"), "host\nhost\n"),
                  "CUDA_ERROR_ECC_UNCORRECTABLE");
}

static void warmup_does_nothing_if_no_gpu_would_be_used(void **state) {
  (void)state;
  const char *policy = on_gpu() ? "OMP_TARGET_OFFLOAD=Disabled" : "OMP_TARGET_OFFLOAD=default";
  assert_prints(RUN("run", WARM, policy), on_gpu() ? "host\nhost\n" : "device\ndevice\n");
  assert_string_equal(driver_log(), "");
}

static void a_bad_value_is_named(void **state) {
  (void)state;
  assert_contains(warning_of(RUN("run", "LIGHTER_WARMUP=soon"), "device\ndevice\n"),
                  "LIGHTER_WARMUP=\"soon\": expected on or off");
}

const struct test warmup_tests[] = {
    TEST(the_first_gpu_that_fits_is_opened_and_nothing_is_loaded, GPU),
    TEST(regions_use_the_gpu_that_was_opened, GPU),
    TEST(a_program_may_offload_or_exit_during_warmup, GPU),
    TEST(a_failure_is_reported_at_first_use, GPU),
    TEST(warmup_does_nothing_if_no_gpu_would_be_used, CPU | GPU),
    TEST(a_bad_value_is_named, CPU),
    {0},
};
