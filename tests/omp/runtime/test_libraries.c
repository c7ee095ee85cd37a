/* Tests the loading and unloading of shared libraries that contain device images. */
#include "harness.h"

/* Returns the program that opens the libraries: 0 has images of its own, and 1 has no OpenMP. */
static const char *program_at(int index) { return index ? PLAIN_HOST : built("subject"); }

/* Returns the path of a second library that is built from the same source as "part". */
static const char *second_library(void) { return built("twin"); }

static void libraries_have_their_own_globals_and_one_mapping_table(void **state) {
  (void)state;
  for (int i = 0; i < 2; i++)
    assert_prints(RUN_WITH(program_at(i),
                           format("two_libraries %s %s", built("part"), second_library()), NULL),
                  "value 24, calls 2\n");
}

static void a_library_in_the_place_of_another_starts_afresh(void **state) {
  (void)state;
  for (int i = 0; i < 2; i++) {
    const char *part = built("part"), *second = second_library();
    const char *words = format("open_and_close %s %s %s %s", part, second, part, part);
    assert_prints(RUN_WITH(program_at(i), words, NULL), "1\n1\n1\n1\n");
    assert_occurs(driver_log(), "launch", 4 * on_gpu());
  }
}

static void a_variable_that_two_libraries_declare_outlives_the_first(void **state) {
  (void)state;
  const char *words = format("inherit_variable %s %s", built("part"), second_library());
  assert_prints(RUN(words), "42\n42\n");
}

static void a_later_library_sees_what_a_kernel_left_in_a_shared_variable(void **state) {
  (void)state;
  const char *words = format("inherit_kernels_value %s %s", built("part"), second_library());
  assert_prints(RUN(format("%s keep", words)), "5\n7\n");
  assert_prints(RUN(format("%s close", words)), "5\n7\n");
}

static void a_shared_variable_may_first_be_used_while_a_library_closes(void **state) {
  (void)state;
  SKIP_UNLESS(!IS_SANITIZED, "the sanitizer delays signals, and has locks of its own");
  const char *libraries = format("%s %s", built("part"), second_library());
  assert_prints(RUN(format("inherit_variable_during_close %s", libraries)), "42\n");
  /* On the CPU device, a close that meets the loading of an image takes half a second. */
  assert_prints(RUN(format("send_beside_closes %s %d", libraries, on_gpu() ? 200 : 10)), "");
}

static void unloading_a_library_unmaps_its_own_variables(void **state) {
  (void)state;
  assert_prints(RUN(format("leave_mapped_and_reopen %s", built("part"))), "0\n0\n0\n");
}

static void reopening_200_times_leaks_nothing(void **state) {
  (void)state;
  static const char flat[] = "files 0, images 0, heap ";
  for (int i = 0; i < 2; i++) {
    const struct process *process =
        RUN_WITH(program_at(i), format("reopen_often %s", built("part")), NULL);
    assert_status(process, 0);
    assert_memory_equal(process->out, flat, strlen(flat));
    long growth = strtol(process->out + strlen(flat), NULL, 10);
    /* Any leaked block would exceed 16 bytes a round, but the CUDA simulator never frees a
     * handle. */
    if (growth > 200 * (on_gpu() ? 256 : 16))
      fail_msg("the heap grew by %ld bytes", growth);
    assert_occurs(driver_log(), "module loaded", 220 * on_gpu());
    /* Each goes at the next load. The last goes at exit, if the program has device code too. */
    assert_occurs(driver_log(), "module unloaded", (i == 0 ? 220 : 219) * on_gpu());
  }
}

static void two_threads_reopen_libraries_at_once(void **state) {
  (void)state;
  assert_prints(RUN(format("reopen_concurrently %s %s", built("part"), second_library())), "");
}

static void constructors_and_destructors_offload_in_dlopen_and_dlclose(void **state) {
  (void)state;
  for (int i = 0; i < 2; i++) {
    const char *words = format("open_and_close %s %s", built("part"), built("part"));
    assert_prints(RUN_WITH(program_at(i), words, "PART_OFFLOADS=1", NULL),
                  "constructor 1\n2\ndestructor 3\nconstructor 1\n2\ndestructor 3\n");
  }
}

static void a_constructor_may_wait_for_another_threads_first_region(void **state) {
  (void)state;
  SKIP_UNLESS(!IS_SANITIZED, "the sanitizer delays signals, and has locks of its own");
  const char *words = format("open_and_close %s", built("part"));
  assert_prints(RUN_WITH(PLAIN_HOST, words, "PART_WAITS_FOR=thread", NULL), "thread 1\n2\n");
  assert_prints(RUN_WITH(PLAIN_HOST, words, "PART_WAITS_FOR=team", NULL), "thread 1\n2\n");
  assert_prints(RUN_WITH(PLAIN_HOST, words, "PART_WAITS_FOR=nowait", NULL), "thread 1\n2\n");
  assert_prints(RUN_WITH(PLAIN_HOST, words, "PART_WAITS_FOR=race", NULL), "3\n");
}

/* The library's constructor runs before the program has registered. */
static void a_library_offloads_before_main_and_after_it(void **state) {
  (void)state;
  assert_prints(RUN("run 0", "PART_OFFLOADS=1", format("LD_PRELOAD=%s", built("part"))),
                "constructor 1\ndevice\ndestructor 2\n");
}

static void a_message_survives_the_library_that_made_the_mapping(void **state) {
  (void)state;
  const char *error = error_of(RUN(format("overlap_after_close %s", built("part"))));
  assert_contains(error, "only a part of it is on the device already, as the 4 bytes at");
}

/* As in a program that uses the Offload API itself. Only libomp knows of the setting. */
static void a_librarys_libomp_is_found_though_lighter_was_loaded_first(void **state) {
  (void)state;
  assert_prints(RUN_WITH(PLAIN_HOST, format("open_and_close %s", built("part")),
                         "LD_PRELOAD=liblighter.so.1", "OMP_TARGET_OFFLOAD=disabled", NULL),
                "0\n");
}

static const char only_driver_on_path[] = "LD_LIBRARY_PATH=" CUDA_DOUBLE_DIR;

static void preloading_replaces_llvms_library(void **state) {
  (void)state;
  const char *preload = format("LD_PRELOAD=" LIGHTER_LIB_DIR "/libomptarget.so.%.2s.1", toolchain);
  const struct process *process = RUN("run_and_list_libraries", preload, only_driver_on_path);
  assert_status(process, 0);
  assert_memory_equal(process->out, "device\n", 7);
  assert_occurs(process->out, "libomptarget", 1);
  assert_contains(process->out, "/liblighter.so.1\n");
  assert_prints(RUN("count", preload, only_driver_on_path), "1\n");
  assert_prints(RUN("round_trip", preload, only_driver_on_path), "21 on the device\n");
}

/* libomp looks for the interop routines only in libraries that come after it. */
static void preloading_after_libomp_supports_interop(void **state) {
  (void)state;
  const char *preload =
      format("LD_PRELOAD=libomp.so.5:" LIGHTER_LIB_DIR "/libomptarget.so.%.2s.1", toolchain);
  assert_prints(RUN("query_interop", preload, only_driver_on_path, "LIGHTER_CPU_DEVICES=2",
                    "CUDA_DOUBLE_DEVICES=sm_90,sm_90"),
                "device 1, outcome 0\n");
}

const struct test library_tests[] = {
    TEST(libraries_have_their_own_globals_and_one_mapping_table, CPU | GPU),
    TEST(a_library_in_the_place_of_another_starts_afresh, CPU | GPU),
    TEST(a_variable_that_two_libraries_declare_outlives_the_first, CPU | GPU),
    TEST(a_later_library_sees_what_a_kernel_left_in_a_shared_variable, CPU | GPU),
    TEST(a_shared_variable_may_first_be_used_while_a_library_closes, CPU | GPU),
    TEST(unloading_a_library_unmaps_its_own_variables, CPU | GPU),
    TEST(reopening_200_times_leaks_nothing, CPU | GPU),
    TEST(two_threads_reopen_libraries_at_once, CPU | GPU),
    TEST(constructors_and_destructors_offload_in_dlopen_and_dlclose, CPU | GPU),
    TEST(a_constructor_may_wait_for_another_threads_first_region, CPU | GPU),
    TEST(a_library_offloads_before_main_and_after_it, CPU | GPU),
    TEST(a_message_survives_the_library_that_made_the_mapping, CPU | GPU),
    TEST(a_librarys_libomp_is_found_though_lighter_was_loaded_first, CPU),
    TEST(preloading_replaces_llvms_library, CPU | GPU),
    TEST(preloading_after_libomp_supports_interop, CPU | GPU),
    {0},
};
