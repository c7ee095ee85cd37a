/* Tests that a damaged image is reported with its cause, and never reaches a driver. */
#include "harness.h"

static const struct {
  const char *setting, *cause;
} damages[] = {
    {"SUBJECT_IMAGES=truncated", "cut short"},
    {"SUBJECT_IMAGES=garbage", "no known format"},
    {"SUBJECT_IMAGES=empty", "empty"},
};
enum { DAMAGES = sizeof damages / sizeof *damages };

static void the_host_runs_a_program_whose_only_image_is_damaged(void **state) {
  (void)state;
  for (int i = 0; i < DAMAGES; i++) {
    const char *warning = warning_of(RUN("run", damages[i].setting), "host\nhost\n");
    assert_contains(strstr(warning, "image 1 of 1 cannot be used: "), damages[i].cause);
    assert_string_equal(driver_log(), "");
  }
}

static void a_damaged_image_is_fatal_if_offloading_is_mandatory(void **state) {
  (void)state;
  for (int i = 0; i < DAMAGES; i++) {
    const char *error = error_of(RUN("run", damages[i].setting, "OMP_TARGET_OFFLOAD=mandatory"));
    assert_contains(strstr(error, "image 1 of 1 cannot be used: "), damages[i].cause);
    assert_string_equal(driver_log(), "");
  }
}

/* Without the warning, the program would move silently from its GPU to the CPU. */
static void damage_is_reported_even_if_another_image_fits(void **state) {
  (void)state;
  for (int i = 0; i < DAMAGES; i++) {
    const char *warning =
        warning_of(RUN_AS("both", "run_on_each", damages[i].setting, "LIGHTER_CPU_DEVICES=2"),
                   "device\ndevice\n");
    assert_contains(strstr(warning, " of 2 cannot be used: "), damages[i].cause);
    assert_string_equal(driver_log(), "");
  }
}

const struct test damaged_image_tests[] = {
    TEST(the_host_runs_a_program_whose_only_image_is_damaged, CPU | GPU),
    TEST(a_damaged_image_is_fatal_if_offloading_is_mandatory, CPU | GPU),
    TEST(damage_is_reported_even_if_another_image_fits, GPU),
    {0},
};
