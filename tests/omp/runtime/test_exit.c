/* Tests offloading while the process exits, and exiting from a signal handler. */
#include "harness.h"

static const char *const hooks[] = {"early_handler", "static_object", "destructor", "last_handler"};
enum { HOOKS = sizeof hooks / sizeof *hooks };

static void assert_everything_works_in(const char *hook) {
  assert_prints(RUN(format("at_exit %s fetch", hook)), "counter 11\n");
  assert_prints(RUN(format("at_exit %s copy", hook)), "copied 7\n");
  assert_prints(RUN(format("at_exit %s release", hook)), "released\n");
  assert_prints(RUN(format("at_exit %s region", hook)), "device\n");
  assert_prints(RUN(format("at_exit %s fetch_then_region", hook)), "counter 21\n");
  assert_occurs(driver_log(), "shut down", on_gpu()); /* postponed, but not left out */
}

static void a_handler_registered_after_first_use_has_its_device(void **state) {
  (void)state;
  assert_everything_works_in("late_handler");
}

static void the_device_outlives_every_handler_and_destructor(void **state) {
  (void)state;
  for (int i = 0; i < HOOKS; i++)
    assert_everything_works_in(hooks[i]);
}

static void first_use_may_come_during_exit(void **state) {
  (void)state;
  /* By the last hook, loading an image runs libraries' constructors again. A sanitizer's aborts. */
  for (int i = 0; i < (IS_SANITIZED ? HOOKS - 1 : HOOKS); i++)
    assert_prints(RUN(format("at_exit %s region first", hooks[i])), "device\n");
}

/* Each line is a handler's name and the number of regions that have run. */
#define HANDLERS_IN_ORDER "late 2\nmiddle 3\non_exit 4\nearly 5\ndestructor 6\n"

static void handlers_keep_their_order_and_the_status_whichever_thread_exits(void **state) {
  (void)state;
  static const char *const ways[] = {"main", "thread", "many_handlers"};
  for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
    const struct process *process = RUN(format("ordered_handlers %s", ways[i]));
    assert_status(process, 42);
    assert_string_equal(process->err, "");
    assert_string_equal(process->out, HANDLERS_IN_ORDER);
  }
}

/* The library is opened after the driver, so the loader finalises it after the driver. */
static void a_librarys_destructor_has_its_device(void **state) {
  (void)state;
  assert_prints(RUN(format("leave_open %s", built("part")), "PART_OFFLOADS=1"),
                "device\nconstructor 1\ndestructor 2\n");
}

/* As when cudart starts the driver, and uses it from handlers of its own. */
static void another_user_may_start_the_driver_and_use_it_at_exit(void **state) {
  (void)state;
  assert_prints(RUN("share_driver_at_exit"), "device\ndriver 0\ndevice\ndriver 0\n");
}

static void device_objects_are_destroyed_after_the_hosts_last_use(void **state) {
  (void)state;
  assert_prints(RUN_AS("objects", "use_objects"),
                "the host's destructor saw 2\nthe device's destructor saw 2\n");
}

static void deferred_constructs_in_a_handler_finish(void **state) {
  (void)state;
  assert_prints(RUN("defer_in_handler"), "device\n8 links\n");
}

static void data_that_a_driver_takes_with_it_is_a_fatal_error(void **state) {
  (void)state;
  const char *shut_down = "CUDA_DOUBLE_FAIL=cuMemcpyDtoHAsync:1+:4";
  assert_contains(error_of(RUN("at_exit early_handler fetch", shut_down)),
                  "data cannot be brought back to the host");
  assert_contains(error_of(RUN("at_exit early_handler copy", shut_down)),
                  "the driver has shut down");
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
  assert_exits_with_42(RUN("exit_beside_another_thread seldom"));
  assert_exits_with_42(RUN("exit_beside_another_thread team"));
  assert_exits_with_42(RUN("exit_beside_another_thread plain", "LIGHTER_PROFILE=/dev/null"));
}

static void a_tool_is_given_up_if_another_thread_is_offloading(void **state) {
  (void)state;
  const struct process *process = RUN("exit_beside_another_thread plain", "SUBJECT_TOOL=slow");
  assert_status(process, 42);
  assert_contains(process->out, "goodbye\n");
  assert_contains(process->err, "the OMPT tool is not finalised");
}

static void a_handler_may_wait_for_a_thread_that_offloads(void **state) {
  (void)state;
  assert_prints(RUN("join_in_early_handler"), "");
}

static void exit_in_a_signal_handler_ends_the_program(void **state) {
  (void)state;
  SKIP_UNLESS(!IS_SANITIZED, "a signal can interrupt the sanitizer's own locks");
  static const char *const settings[] = {"LIGHTER_LOG=warn", "LIGHTER_CHECK=1",
                                         "LIGHTER_TRACE=/dev/null", "LIGHTER_PROFILE=/dev/null"};
  static const char *const works[] = {"plain", "deferred", "release"};
  for (size_t s = 0; s < sizeof settings / sizeof *settings; s++)
    for (size_t w = 0; w < sizeof works / sizeof *works; w++) {
      const struct process *process = RUN(format("exit_on_signal %s", works[w]), settings[s]);
      assert_status(process, 0);
      assert_string_equal(process->out, "6 ended, 0 refused\n");
    }
}

/* The signal lands while Lighter calls the tool, so the outcome is certain. */
static void handlers_get_an_error_if_the_signal_interrupted_a_construct(void **state) {
  (void)state;
  assert_contains(error_of(RUN("fetch_after_signal", "SUBJECT_TOOL=interrupt")),
                  "a signal handler that has interrupted an offloading call");
}

static void handlers_have_their_device_if_the_signal_interrupted_the_program(void **state) {
  (void)state;
  assert_prints(RUN("fetch_after_signal"), "value 2\n");
}

static void idle_copiers_do_not_outlive_a_main_that_calls_pthread_exit(void **state) {
  (void)state;
  SKIP_UNLESS(!IS_SANITIZED, "a sanitizer opens files and starts threads");
  assert_prints(RUN("end_main_after_large_copy"), "copied 1\n");
}

static void libomp_still_ends_its_workers_when_nothing_is_in_flight(void **state) {
  (void)state;
  assert_prints(RUN("exit_with_nothing_in_flight"), "a worker ended\n");
}

static void libomps_helpers_end_before_it_frees_their_memory(void **state) {
  (void)state;
  for (int round = 0; round < 10; round++)
    assert_prints(RUN("exit_after_deferred_region"), "a worker ended\n");
}

const struct test exit_tests[] = {
    TEST(a_handler_registered_after_first_use_has_its_device, CPU | GPU),
    TEST(the_device_outlives_every_handler_and_destructor, CPU | GPU),
    TEST(first_use_may_come_during_exit, CPU | GPU),
    TEST(handlers_keep_their_order_and_the_status_whichever_thread_exits, CPU | GPU),
    TEST(a_librarys_destructor_has_its_device, CPU | GPU),
    TEST(another_user_may_start_the_driver_and_use_it_at_exit, GPU),
    TEST(device_objects_are_destroyed_after_the_hosts_last_use, CPU | GPU),
    TEST(deferred_constructs_in_a_handler_finish, CPU | GPU),
    TEST(data_that_a_driver_takes_with_it_is_a_fatal_error, GPU),
    TEST(the_host_never_repeats_a_region_that_the_gpu_began, GPU),
    TEST(regions_in_flight_finish_before_driver_shutdown, CPU | GPU),
    TEST(regions_in_flight_finish_before_exit_handlers, CPU | GPU),
    TEST(a_deferred_region_may_call_exit, CPU),
    TEST(other_threads_may_go_on_offloading_during_exit, CPU | GPU),
    TEST(a_tool_is_given_up_if_another_thread_is_offloading, CPU | GPU),
    TEST(a_handler_may_wait_for_a_thread_that_offloads, CPU | GPU),
    TEST(exit_in_a_signal_handler_ends_the_program, CPU | GPU),
    TEST(handlers_get_an_error_if_the_signal_interrupted_a_construct, CPU | GPU),
    TEST(idle_copiers_do_not_outlive_a_main_that_calls_pthread_exit, CPU),
    TEST(handlers_have_their_device_if_the_signal_interrupted_the_program, CPU | GPU),
    TEST(libomp_still_ends_its_workers_when_nothing_is_in_flight, CPU | GPU),
    TEST(libomps_helpers_end_before_it_frees_their_memory, CPU | GPU),
    {0},
};
