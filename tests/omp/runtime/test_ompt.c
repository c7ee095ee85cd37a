/* Tests the events that an OMPT tool receives. The tool in subjects/ompt.c checks the identifiers,
 * and prints the rest as "operation source@device destination@device bytes". There is one device,
 * so the host is number 1. */
#include "harness.h"

#define BOTH_ENDS(event) "begin " event "\nend " event "\n"
#define EMI_ALLOC(source) "begin alloc " source "@1 null@0 24\nend alloc " source "@1 copy@0 24\n"

static void a_region_in_plain_callbacks(void **state) {
  (void)state;
  assert_prints(RUN("ompt_region", "SUBJECT_TOOL=plain"),
                "initialize 0\nbegin construct 1 on 0\nload 0\n"
                "alloc host@1 copy@0 24\nto host@1 copy@0 24\nsubmit 3\n"
                "from copy@0 host@1 24\ndelete copy@0 null@-1 0\n"
                "end construct 1 on 0\nunload 0\nfinalize 0\nstop\n");
}

static void a_region_in_emi_callbacks(void **state) {
  (void)state;
  /* clang-format off */
  static const char events[] =
      "initialize 0\nbegin construct 1 on 0\nload 0\n"
      EMI_ALLOC("host")
      BOTH_ENDS("to host@1 copy@0 24")
      BOTH_ENDS("submit 3")
      BOTH_ENDS("from copy@0 host@1 24")
      BOTH_ENDS("delete copy@0 null@-1 0")
      "end construct 1 on 0\nunload 0\nfinalize 0\nstop\n";
  /* clang-format on */
  assert_prints(RUN("ompt_region", "SUBJECT_TOOL=emi"), events);
}

/* 12 is ompt_target_update_nowait. None of this needs the image. */
static void data_constructs_have_their_own_kinds(void **state) {
  (void)state;
  assert_prints(RUN("ompt_data", "SUBJECT_TOOL=plain"),
                "initialize 0\n"
                "begin construct 2 on 0\nalloc host@1 copy@0 24\nend construct 2 on 0\n"
                "begin construct 12 on 0\nto host@1 copy@0 8\nend construct 12 on 0\n"
                "begin construct 3 on 0\ndelete copy@0 null@-1 0\nend construct 3 on 0\n"
                "finalize 0\nstop\n");
}

static void routines_are_data_operations_too(void **state) {
  (void)state;
  /* clang-format off */
  static const char events[] =
      "initialize 0\n"
      EMI_ALLOC("null")
      BOTH_ENDS("to host@1 copy@0 8")
      BOTH_ENDS("from copy@0 host@1 4")
      BOTH_ENDS("to null@1 copy@0 12") /* omp_target_memset */
      "beginend associate host@1 copy@0 24\n"
      "beginend disassociate host@1 copy@0 0\n"
      BOTH_ENDS("delete copy@0 null@-1 0")
      "finalize 0\nstop\n";
  /* clang-format on */
  assert_prints(RUN("ompt_routines", "SUBJECT_TOOL=emi"), events);
}

static void a_call_from_a_callback_leaves_the_return_address(void **state) {
  (void)state;
  assert_prints(RUN("ompt_deferred_copy", "SUBJECT_TOOL=nested"),
                "initialize 0\nalloc\nto\ndelete\nfinalize 0\nstop\n");
}

static void only_devices_that_are_used_are_initialized(void **state) {
  (void)state;
  const char *cpus = "LIGHTER_CPU_DEVICES=3", *gpus = "CUDA_DOUBLE_DEVICES=sm_90,sm_90,sm_90";
  assert_prints(RUN("count", "SUBJECT_TOOL=slow", cpus, gpus), "3\nstop\n");
  assert_prints(RUN("run 1", "SUBJECT_TOOL=slow", cpus, gpus),
                "initialize 1\nload 1\ndevice\nunload 1\nfinalize 1\nstop\n");
}

/* Tools create their state when they start, and in the callbacks for a new device or image. */
static void no_thread_uses_a_device_or_image_before_its_callback_returns(void **state) {
  (void)state;
  for (int round = 0; round < 5; round++) {
    const struct process *process = RUN("concurrent_first_use", "SUBJECT_TOOL=slow",
                                        "LIGHTER_CPU_DEVICES=2", "CUDA_DOUBLE_DEVICES=sm_90,sm_90");
    assert_status(process, 0);
    assert_occurs(process->out, "device\n", 16);
    assert_occurs(process->out, "initialize", 2);
  }
}

static void each_load_of_a_library_has_its_unload(void **state) {
  (void)state;
  assert_prints(
      RUN(format("open_and_close %s %s", built("part"), built("part")), "SUBJECT_TOOL=slow"),
      "initialize 0\nload 0\n1\nunload 0\nload 0\n1\nunload 0\nfinalize 0\nstop\n");
}

const struct test ompt_tests[] = {
    TEST(a_region_in_plain_callbacks, CPU | GPU),
    TEST(a_region_in_emi_callbacks, CPU | GPU),
    TEST(data_constructs_have_their_own_kinds, CPU | GPU),
    TEST(routines_are_data_operations_too, CPU | GPU),
    TEST(a_call_from_a_callback_leaves_the_return_address, CPU | GPU),
    TEST(only_devices_that_are_used_are_initialized, CPU | GPU),
    TEST(no_thread_uses_a_device_or_image_before_its_callback_returns, CPU | GPU),
    TEST(each_load_of_a_library_has_its_unload, CPU | GPU),
    {0},
};
