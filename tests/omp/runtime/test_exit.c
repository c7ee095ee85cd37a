/* Tests offloading while the process exits. A GPU's driver shuts down after the exit handlers that
 * were registered since it started, and before all other handlers and destructors. */
#include "harness.h"

static const char *const hooks[] = {"early_handler", "static_object", "destructor"};
enum { HOOKS = sizeof hooks / sizeof *hooks };

static void assert_everything_works_in(const char *hook) {
  assert_prints(RUN(format("at_exit %s fetch", hook)), "counter 11\n");
  assert_prints(RUN(format("at_exit %s copy", hook)), "copied 7\n");
  assert_prints(RUN(format("at_exit %s release", hook)), "released\n");
  assert_prints(RUN(format("at_exit %s region", hook)), "device\n");
}

static void a_handler_registered_after_first_use_has_its_device(void **state) {
  (void)state;
  assert_everything_works_in("late_handler");
}

static void the_cpu_device_outlives_everything(void **state) {
  (void)state;
  for (int i = 0; i < HOOKS; i++)
    assert_everything_works_in(hooks[i]);
}

static void first_use_may_come_during_exit(void **state) {
  (void)state;
  for (int i = 0; i < HOOKS; i++)
    assert_prints(RUN(format("at_exit %s region first", hooks[i])), "device\n");
}

static void releasing_after_driver_shutdown_is_silent(void **state) {
  (void)state;
  for (int i = 0; i < HOOKS; i++)
    assert_prints(RUN(format("at_exit %s release", hooks[i])), "released\n");
}

static void data_that_cannot_be_copied_back_is_reported(void **state) {
  (void)state;
  for (int i = 0; i < HOOKS; i++) {
    const struct process *process = RUN(format("at_exit %s fetch", hooks[i]));
    assert_status(process, 0);
    assert_string_equal(process->out, "counter 1\n");
    assert_contains(process->err, "exit.c:");
    assert_contains(process->err, "the host keeps its old values");

    process = RUN(format("at_exit %s copy", hooks[i]));
    assert_status(process, 0);
    assert_string_equal(process->out, "failed 0\n");
    assert_contains(process->err, "the driver has shut down");
  }
}

static void only_regions_without_device_data_fall_back_to_the_host(void **state) {
  (void)state;
  for (int i = 0; i < HOOKS; i++) {
    assert_contains(warning_of(RUN(format("at_exit %s region", hooks[i])), "host\n"),
                    "the driver has shut down");
    assert_contains(error_of(RUN(format("at_exit %s dependent_region", hooks[i]))),
                    "its data is on the device");
  }
}

static void no_host_fallback_if_the_device_has_newer_data(void **state) {
  (void)state;
  static const char *const works[] = {"fetch_then_region", "allocated_pointer", "mapped_pointer"};
  for (size_t i = 0; i < sizeof works / sizeof *works; i++) {
    const struct process *process = RUN(format("at_exit early_handler %s", works[i]));
    assert_status(process, 1);
    assert_contains(process->err, "its data is on the device");
  }
}

/* The driver shuts down in the middle of the region, as when another thread calls exit. */
static void the_host_never_repeats_a_region_that_the_gpu_began(void **state) {
  (void)state;
  assert_contains(error_of(RUN("run 0", "CUDA_DOUBLE_FAIL=cuMemcpyDtoHAsync:1+:4")),
                  "the device has begun it");
}

static void regions_in_flight_finish_before_driver_shutdown(void **state) {
  (void)state;
  for (int round = 0; round < 10; round++) {
    assert_prints(RUN(round % 2 ? "leave_regions_running" : "leave_regions_running mapped"),
                  "device\n");
    assert_occurs(driver_log(), "launch", 65 * on_gpu());
  }
}

/* If the regions were left to libomp's destructor, they could be dropped, or wait for ever for a
 * lock that the destructor holds. */
static void regions_in_flight_finish_before_exit_handlers(void **state) {
  (void)state;
  assert_prints(RUN("leave_chain_running main"), "8 links\n");
  assert_prints(RUN("leave_chain_running thread"), "device\n8 links\n");
}

static void assert_exits_with_42(const struct process *process) {
  assert_status(process, 42);
  assert_string_equal(process->err, "");
  assert_contains(process->out, "goodbye\n");
}

/* tests/device has the same test for a GPU. */
static void a_deferred_region_may_call_exit(void **state) {
  (void)state;
  assert_exits_with_42(RUN("exit_in_deferred_region"));
  assert_exits_with_42(RUN("exit_in_deferred_region", "SUBJECT_TOOL=slow"));
}

static void other_threads_may_go_on_offloading_during_exit(void **state) {
  (void)state;
  assert_exits_with_42(RUN("exit_beside_another_thread plain"));
  assert_exits_with_42(RUN("exit_beside_another_thread deferred"));
  assert_exits_with_42(RUN("exit_beside_another_thread team"));
  assert_exits_with_42(RUN("exit_beside_another_thread plain", "LIGHTER_PROFILE=/dev/null"));
}

static void a_handler_that_waits_for_a_thread_whose_gpu_is_gone_does_not_hang(void **state) {
  (void)state;
  assert_contains(error_of(RUN("join_in_early_handler")), "the driver has shut down");
}

static void libomp_still_ends_its_workers_when_nothing_is_in_flight(void **state) {
  (void)state;
  assert_prints(RUN("exit_with_nothing_in_flight"), "a worker ended\n");
}

const struct test exit_tests[] = {
    TEST(a_handler_registered_after_first_use_has_its_device, CPU | GPU),
    TEST(the_cpu_device_outlives_everything, CPU),
    TEST(first_use_may_come_during_exit, CPU | GPU),
    TEST(releasing_after_driver_shutdown_is_silent, GPU),
    TEST(data_that_cannot_be_copied_back_is_reported, GPU),
    TEST(only_regions_without_device_data_fall_back_to_the_host, GPU),
    TEST(no_host_fallback_if_the_device_has_newer_data, GPU),
    TEST(the_host_never_repeats_a_region_that_the_gpu_began, GPU),
    TEST(regions_in_flight_finish_before_driver_shutdown, CPU | GPU),
    TEST(regions_in_flight_finish_before_exit_handlers, CPU | GPU),
    TEST(a_deferred_region_may_call_exit, CPU),
    TEST(other_threads_may_go_on_offloading_during_exit, CPU | GPU),
    TEST(a_handler_that_waits_for_a_thread_whose_gpu_is_gone_does_not_hang, GPU),
    TEST(libomp_still_ends_its_workers_when_nothing_is_in_flight, CPU | GPU),
    {0},
};
