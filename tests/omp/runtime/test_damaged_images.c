/* A registered image that is damaged is named with its cause, and no driver sees it. */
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

static void mandatory_offloading_makes_that_fatal(void **state) {
  (void)state;
  for (int i = 0; i < DAMAGES; i++) {
    const char *error = error_of(RUN("run", damages[i].setting, "OMP_TARGET_OFFLOAD=mandatory"));
    assert_contains(strstr(error, "image 1 of 1 cannot be used: "), damages[i].cause);
    assert_string_equal(driver_log(), "");
  }
}

/* Or the program would move from its GPU to the CPU without a word. */
static void damage_is_named_even_if_another_image_serves(void **state) {
  (void)state;
  for (int i = 0; i < DAMAGES; i++) {
    const char *warning =
        warning_of(RUN_AS("both", "run_on_each", damages[i].setting, "LIGHTER_CPU_DEVICES=2"),
                   "device\ndevice\n");
    assert_contains(strstr(warning, " of 2 cannot be used: "), damages[i].cause);
    assert_string_equal(driver_log(), "");
  }
}

const struct test damage_tests[] = {
    TEST(the_host_runs_a_program_whose_only_image_is_damaged, CPU | GPU),
    TEST(mandatory_offloading_makes_that_fatal, CPU | GPU),
    TEST(damage_is_named_even_if_another_image_serves, GPU),
    {0},
};
