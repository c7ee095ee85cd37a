/* Tests which devices a forked child can use, and that its parent is unaffected. Also tests
 * `nowait` after a fork and the other events in which libomp loses its helper threads. */
#include "harness.h"

static void everything_works_after_a_fork_before_first_use(void **state) {
  (void)state;
  assert_prints(RUN("fork nothing"), "child 101\nstatus 0, parent 1001\n");
  assert_occurs(driver_log(), "launch", 2 * on_gpu());
}

static void the_child_keeps_the_cpu_device_and_a_copy_of_its_data(void **state) {
  (void)state;
  assert_prints(RUN("fork map"), "child 111\nstatus 0, parent 1011\n");
}

static void assert_child_is_refused(const struct process *process, const char *expected) {
  assert_status(process, 0);
  assert_string_equal(process->out, expected);
  assert_occurs(process->err, "lighter: error: ", 1);
  assert_contains(process->err, "forking.c:");
  assert_contains(process->err, "cuda:0");
  assert_contains(process->err, "fork before the first offload");
}

static void the_child_is_told_why_it_has_no_gpu(void **state) {
  (void)state;
  assert_child_is_refused(RUN("fork map"), "status 1, parent 1011\n");
  assert_child_is_refused(RUN("fork count"), "status 1, parent 1001\n");
}

static void a_child_that_does_not_offload_exits_quietly(void **state) {
  (void)state;
  assert_prints(RUN("fork map only_exit"), "status 0, parent 1011\n");
}

static void a_child_works_or_gets_an_error_while_another_thread_offloads(void **state) {
  (void)state;
  SKIP_UNLESS(!IS_SANITIZED, "a child can inherit the sanitizer's own locks held");
  const struct process *process = RUN("fork_under_load");
  assert_status(process, 0);
  assert_string_equal(process->out, on_gpu() ? "0 worked, 40 refused\n" : "40 worked, 0 refused\n");
  assert_occurs(process->err, "fork before the first offload", 40 * on_gpu());
}

static void a_child_can_load_images_though_another_thread_was_in_the_loader(void **state) {
  (void)state;
  SKIP_UNLESS(!IS_SANITIZED, "a child can inherit the sanitizer's own locks held");
  assert_prints(RUN("fork_beside_loader"), "");
}

static void nowait_works_after_a_fork(void **state) {
  (void)state;
  SKIP_UNLESS(!IS_SANITIZED, "a child can inherit the sanitizer's own locks held");
  assert_prints(RUN("nowait_after_fork"), "3\n2\n");
}

static void nowait_works_after_a_hard_pause(void **state) {
  (void)state;
  assert_prints(RUN("nowait_after_pause"), "2\n");
}

static void nowait_works_after_threads_have_ended(void **state) {
  (void)state;
  assert_prints(RUN("nowait_after_threads defer 3"), "5\n");
  assert_prints(RUN("nowait_after_threads host 3"), "2\n");
  assert_prints(RUN("nowait_after_threads host 100"), "2\n");
}

static void nowait_works_under_settings_that_limit_threads(void **state) {
  (void)state;
  const char *const settings[] = {"OMP_THREAD_LIMIT=4", "OMP_DYNAMIC=true",
                                  "OMP_MAX_ACTIVE_LEVELS=0", "KMP_LIBRARY=serial",
                                  "KMP_DEVICE_THREAD_LIMIT=6"};
  for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
    assert_prints(RUN("nowait_after_threads defer 1", settings[i]), "3\n");
}

const struct test fork_tests[] = {
    TEST(everything_works_after_a_fork_before_first_use, CPU | GPU),
    TEST(the_child_keeps_the_cpu_device_and_a_copy_of_its_data, CPU),
    TEST(the_child_is_told_why_it_has_no_gpu, GPU),
    TEST(a_child_that_does_not_offload_exits_quietly, CPU | GPU),
    TEST(a_child_works_or_gets_an_error_while_another_thread_offloads, CPU | GPU),
    TEST(a_child_can_load_images_though_another_thread_was_in_the_loader, CPU | GPU),
    TEST(nowait_works_after_a_fork, CPU),
    TEST(nowait_works_after_a_hard_pause, CPU | GPU),
    TEST(nowait_works_after_threads_have_ended, CPU | GPU),
    TEST(nowait_works_under_settings_that_limit_threads, CPU | GPU),
    {0},
};
