/* Tests the conventions for launches and updates that clang 19 and 22 do not use for OpenMP. */
#include "program.h"

#include "omp/api/cuda.h"

#define NEEDS_GPU() SKIP_UNLESS(is_gpu, "the CPU device has no grid or launch environment")

static struct launch_report seen;

static struct clauses report_clauses(intptr_t value) {
  struct clauses clauses = {0};
  seen = (struct launch_report){0};
  add_clause(&clauses, &seen, &seen, sizeof seen, FROM | PARAMETER);
  add_literal(&clauses, value);
  return clauses;
}

static void assert_reported(int value, int teams, int threads) {
  assert_int_equal(seen.value, value);
  assert_int_equal(seen.teams[0], is_gpu ? teams : 0);
  assert_int_equal(seen.threads[0], is_gpu ? threads : 0);
  seen = (struct launch_report){0};
}

static void launch_version_5(void *region, struct tgt_kernel_args args) {
  struct clauses clauses = report_clauses(42);
  add_literal(&clauses, 0);
  args.version = 5;
  launch(region, &clauses, args);
  assert_int_equal(seen.value, 42);
}

TEST(version_5_puts_the_environment_last) {
  launch_version_5(&regions.last, (struct tgt_kernel_args){.teams = {2}, .threads = {3}});
  assert_false(seen.has_environment);
  assert_reported(42, 2, 3);
}

TEST(version_5_has_a_record_for_each_team_and_a_fresh_counter) {
  NEEDS_GPU();
  static const uint32_t teams[] = {1, 5000, 2};
  for (int i = 0; i < 3; i++) {
    launch_version_5(&regions.reduce_last,
                     (struct tgt_kernel_args){.teams = {teams[i]}, .threads = {1}});
    assert_true(seen.has_environment);
    assert_int_equal(seen.counter, 0);
    assert_int_equal(seen.teams[0], teams[i]);
  }
}

static void ask_for_group_memory(uint32_t size, enum tgt_fallback fallback) {
  launch_version_5(&regions.last, (struct tgt_kernel_args){.flags = (uint64_t)fallback << 2,
                                                           .teams = {3},
                                                           .threads = {1},
                                                           .group_memory = size});
}

TEST(version_5_falls_back_only_if_group_memory_does_not_fit) {
  NEEDS_GPU();
  ask_for_group_memory(1000, TGT_FALLBACK_GLOBAL);
  assert_int_equal(seen.fallback, TGT_FALLBACK_NONE);
  assert_int_equal(seen.group_memory, 1000);
  ask_for_group_memory(2 << 20, TGT_FALLBACK_GLOBAL);
  assert_int_equal(seen.fallback, TGT_FALLBACK_GLOBAL);
  assert_int_equal(seen.group_memory, 2 << 20);
  ask_for_group_memory(2 << 20, TGT_FALLBACK_NULL);
  assert_int_equal(seen.fallback, TGT_FALLBACK_NULL);
  assert_int_equal(seen.group_memory, 0);
}

TEST(an_exact_grid_has_three_dimensions) {
  NEEDS_GPU();
  launch_version_5(&regions.last, (struct tgt_kernel_args){.flags = TGT_LAUNCH_EXACT_GRID,
                                                           .teams = {2, 3, 0},
                                                           .threads = {4, 0, 5}});
  assert_memory_equal(seen.teams, ((int64_t[]){2, 3, 1}), sizeof seen.teams);
  assert_memory_equal(seen.threads, ((int64_t[]){4, 1, 5}), sizeof seen.threads);
}

TEST(the_kernel_language_launches_with_the_latest_configuration) {
  struct omp_dim3 groups, items;
  size_t group_memory;
  void *stream;
  __llvmPushCallConfiguration((struct omp_dim3){2, 1, 1}, (struct omp_dim3){3, 1, 1}, 64, NULL);
  __llvmPushCallConfiguration((struct omp_dim3){4, 1, 1}, (struct omp_dim3){5, 1, 1}, 0, NULL);
  int64_t values[] = {(intptr_t)omp_target_alloc(sizeof seen, DEVICE), 9};
  struct {
    size_t size;
    void *bytes, *pointers;
  } packed = {sizeof values, values, NULL};
  for (int teams = 4; teams > 0; teams -= 2) {
    assert_int_equal(__llvmPopCallConfiguration(&groups, &items, &group_memory, &stream), 0);
    assert_int_equal(group_memory, teams == 2 ? 64 : 0);
    assert_int_equal(llvmLaunchKernel(&regions.bare, groups, items, &packed, group_memory, stream),
                     0);
    omp_target_memcpy(&seen, (void *)values[0], sizeof seen, 0, 0, HOST, DEVICE);
    assert_reported(9, teams, teams + 1);
  }
  omp_target_free((void *)values[0], DEVICE);
}

/* The simulator runs a stream's work only when something waits for it. */
TEST(the_kernel_language_launches_after_the_work_on_its_stream) {
  NEEDS_GPU();
  struct cuda cuda = cuda_open();
  int64_t values[] = {(intptr_t)omp_target_alloc(sizeof seen, DEVICE), 9};
  struct {
    size_t size;
    void *bytes, *pointers;
  } packed = {sizeof values, values, NULL};
  cu_stream streams[2] = {NULL};
  assert_int_equal(cuda.cuStreamCreate(&streams[1], LT_CU_STREAM_NON_BLOCKING), 0);
  for (int i = 0; i < 2; i++) {
    assert_int_equal(cuda.cuMemsetD8Async((cu_address)values[0], 0, sizeof seen, streams[i]), 0);
    struct omp_dim3 two = {2, 1, 1};
    assert_int_equal(llvmLaunchKernel(&regions.bare, two, two, &packed, 0, streams[i]), 0);
    assert_int_equal(cuda.cuStreamSynchronize(streams[i]), 0);
    omp_target_memcpy(&seen, (void *)values[0], sizeof seen, 0, 0, HOST, DEVICE);
    assert_reported(9, 2, 2);
  }
  assert_int_equal(cuda.cuStreamDestroy(streams[1]), 0);
  omp_target_free((void *)values[0], DEVICE);
}

TEST(clang_23_passes_strided_offsets_in_bytes) {
  int cells[4][6] = {{0}}, copy[4][6];
  struct clauses whole = {0}, section = {0};
  add_clause(&whole, cells, cells, sizeof cells, TO);
  enter_data(&whole);
  memset(cells, 0xff, sizeof cells);
  struct tgt_dimension dimensions[] = {{24, 2, 48}, {4, 3, 8}, {0, 4, 1}};
  add_clause(&section, cells, dimensions, 3, TO | TGT_MAP_STRIDED);
  update(&section);
  read_device(copy, cells, sizeof cells);
  exit_data(&whole);
  for (int i = 0; i < 24; i++)
    assert_int_equal(copy[i / 6][i % 6], i / 6 % 2 && i % 2 ? -1 : 0);
}

/* For chars, the records alone do not say which compiler wrote them. */
TEST(a_program_that_links_version_23_has_offsets_in_bytes_for_chars_too) {
  char cells[4][6] = {{0}}, copy[4][6];
  struct clauses whole = {0}, section = {0};
  add_clause(&whole, cells, cells, sizeof cells, TO);
  enter_data(&whole);
  memset(cells, 1, sizeof cells);
  struct tgt_dimension dimensions[] = {{12, 2, 6}, {1, 3, 2}, {0, 1, 1}};
  add_clause(&section, cells, dimensions, 3, TO | TGT_MAP_STRIDED);
  update(&section);
  read_device(copy, cells, sizeof cells);
  exit_data(&whole);
  for (int i = 0; i < 24; i++)
    assert_int_equal(copy[i / 6][i % 6], i / 6 >= 2 && i % 2);
}

TEST(clang_23_can_ask_for_null_in_place_of_an_absent_address) {
  int absent = 0;
  struct clauses clauses = {0};
  add_clause(&clauses, &absent, &absent, 0, TGT_MAP_RETURN | TGT_MAP_NULL_IF_ABSENT);
  add_clause(&clauses, &absent, &absent, 0, TGT_MAP_RETURN);
  enter_data(&clauses);
  assert_null(clauses.bases[0]);
  assert_ptr_equal(clauses.bases[1], &absent);
}

int run_conventions(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(version_5_puts_the_environment_last),
      cmocka_unit_test(version_5_has_a_record_for_each_team_and_a_fresh_counter),
      cmocka_unit_test(version_5_falls_back_only_if_group_memory_does_not_fit),
      cmocka_unit_test(an_exact_grid_has_three_dimensions),
      cmocka_unit_test(the_kernel_language_launches_with_the_latest_configuration),
      cmocka_unit_test(the_kernel_language_launches_after_the_work_on_its_stream),
      cmocka_unit_test(clang_23_passes_strided_offsets_in_bytes),
      cmocka_unit_test(a_program_that_links_version_23_has_offsets_in_bytes_for_chars_too),
      cmocka_unit_test(clang_23_can_ask_for_null_in_place_of_an_absent_address),
  };
  return cmocka_run_group_tests_name("conventions", tests, set_up, NULL);
}
