/* Offloading while the process exits. A GPU's driver shuts down after the handlers that were
 * registered since it started, and before everything else. */
#include "harness.h"

static const char *const hooks[] = {"early_handler", "static_object", "destructor"};
enum { HOOKS = sizeof hooks / sizeof *hooks };

static void assert_everything_works_in(const char *hook) {
  assert_prints(RUN(format("at_exit %s fetch", hook)), "tally 11\n");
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

static void releasing_after_the_driver_is_silent(void **state) {
  (void)state;
  for (int i = 0; i < HOOKS; i++)
    assert_prints(RUN(format("at_exit %s release", hooks[i])), "released\n");
}

static void data_that_cannot_come_back_is_reported(void **state) {
  (void)state;
  for (int i = 0; i < HOOKS; i++) {
    const struct process *process = RUN(format("at_exit %s fetch", hooks[i]));
    assert_status(process, 0);
    assert_string_equal(process->out, "tally 1\n");
    assert_contains(process->err, "exit.c:");
    assert_contains(process->err, "the host keeps its old values");

    process = RUN(format("at_exit %s copy", hooks[i]));
    assert_status(process, 0);
    assert_string_equal(process->out, "failed 0\n");
    assert_contains(process->err, "the driver has shut down");
  }
}

static void the_host_takes_over_only_regions_that_need_nothing_from_the_gpu(void **state) {
  (void)state;
  for (int i = 0; i < HOOKS; i++) {
    assert_contains(warning_of(RUN(format("at_exit %s region", hooks[i])), "host\n"),
                    "the driver has shut down");
    assert_contains(error_of(RUN(format("at_exit %s dependent_region", hooks[i]))),
                    "its data is on the device");
  }
}

static void the_host_never_takes_over_from_newer_data(void **state) {
  (void)state;
  static const char *const works[] = {"fetch_then_region", "allocated_pointer", "mapped_pointer"};
  for (size_t i = 0; i < sizeof works / sizeof *works; i++) {
    const struct process *process = RUN(format("at_exit early_handler %s", works[i]));
    assert_status(process, 1);
    assert_contains(process->err, "its data is on the device");
  }
}

/* As when another thread calls exit. */
static void the_host_never_repeats_a_region_that_the_gpu_began(void **state) {
  (void)state;
  assert_contains(error_of(RUN("run 0", "CUDA_DOUBLE_FAIL=cuMemcpyDtoHAsync:1+:4")),
                  "the device has begun it");
}

static void regions_in_flight_finish_before_the_driver_goes(void **state) {
  (void)state;
  for (int round = 0; round < 10; round++) {
    assert_prints(RUN(round % 2 ? "leave_regions_running" : "leave_regions_running mapped"),
                  "device\n");
    assert_occurs(driver_log(), "launch", 65 * on_gpu());
  }
}

/* Left to libomp's destructor, they could be dropped, or wait for ever for a lock that it holds. */
static void regions_in_flight_finish_before_exit_handlers(void **state) {
  (void)state;
  assert_prints(RUN("leave_chain_running main"), "8 links\n");
  assert_prints(RUN("leave_chain_running thread"), "device\n8 links\n");
}

static void assert_ends_as_asked(const struct process *process) {
  assert_status(process, 42);
  assert_string_equal(process->err, "");
  assert_contains(process->out, "goodbye\n");
}

/* tests/device has the same for a GPU. */
static void a_deferred_region_may_call_exit(void **state) {
  (void)state;
  assert_ends_as_asked(RUN("exit_in_deferred_region"));
  assert_ends_as_asked(RUN("exit_in_deferred_region", "SUBJECT_TOOL=slow"));
}

static void other_threads_may_go_on_offloading_during_exit(void **state) {
  (void)state;
  assert_ends_as_asked(RUN("exit_beside_another_thread plain"));
  assert_ends_as_asked(RUN("exit_beside_another_thread deferred"));
  assert_ends_as_asked(RUN("exit_beside_another_thread team"));
  assert_ends_as_asked(RUN("exit_beside_another_thread plain", "LIGHTER_PROFILE=/dev/null"));
}

static void a_handler_that_waits_for_a_thread_whose_gpu_is_gone_does_not_hang(void **state) {
  (void)state;
  assert_contains(error_of(RUN("join_in_early_handler")), "the driver has shut down");
}

static void libomp_still_ends_its_workers_when_nothing_is_in_flight(void **state) {
  (void)state;
  assert_prints(RUN("end_in_good_order"), "a worker ended\n");
}

const struct test exit_tests[] = {
    TEST(a_handler_registered_after_first_use_has_its_device, CPU | GPU),
    TEST(the_cpu_device_outlives_everything, CPU),
    TEST(first_use_may_come_during_exit, CPU | GPU),
    TEST(releasing_after_the_driver_is_silent, GPU),
    TEST(data_that_cannot_come_back_is_reported, GPU),
    TEST(the_host_takes_over_only_regions_that_need_nothing_from_the_gpu, GPU),
    TEST(the_host_never_takes_over_from_newer_data, GPU),
    TEST(the_host_never_repeats_a_region_that_the_gpu_began, GPU),
    TEST(regions_in_flight_finish_before_the_driver_goes, CPU | GPU),
    TEST(regions_in_flight_finish_before_exit_handlers, CPU | GPU),
    TEST(a_deferred_region_may_call_exit, CPU),
    TEST(other_threads_may_go_on_offloading_during_exit, CPU | GPU),
    TEST(a_handler_that_waits_for_a_thread_whose_gpu_is_gone_does_not_hang, GPU),
    TEST(libomp_still_ends_its_workers_when_nothing_is_in_flight, CPU | GPU),
    {0},
};
