/* Tests the arithmetic that chooses the numbers of teams and threads for a GPU launch. */
#include "omp/exec/shape.h"
#include "support/cases.h"

static struct lt_device_info device;
static struct lt_settings settings;
static struct tgt_kernel_environment kernel;
static struct lt_kernel_info code;
static bool has_our_runtime;

static void start(enum tgt_mode mode) {
  device = (struct lt_device_info){.target.family = LT_FAMILY_NVIDIA,
                                   .compute_units = 100,
                                   .threads_per_unit = 2048,
                                   .warp_size = 32,
                                   .max_groups = {INT32_MAX}};
  settings = (struct lt_settings){.omp_num_teams = LT_UNSET,
                                  .omp_team_limit = LT_UNSET,
                                  .omp_teams_thread_limit = LT_UNSET,
                                  .omp_fewest_threads = LT_UNSET};
  kernel = (struct tgt_kernel_environment){.mode = (uint8_t)mode};
  code = (struct lt_kernel_info){.max_group_size = 1024};
  has_our_runtime = false;
}

static struct lt_launch choose(int32_t teams, int32_t threads, uint64_t trips) {
  struct tgt_kernel_args args = {
      .trip_count = trips, .teams = {(uint32_t)teams}, .threads = {(uint32_t)threads}};
  struct lt_launch launch;
  lt_omp_choose_shape(&lt_vendor_of(device.target.family)->launch, &device, &settings, &kernel,
                      has_our_runtime, &code, &args, &launch);
  return launch;
}

#define assert_shape(chosen, teams, threads)                                               \
  do {                                                                                     \
    struct lt_launch launch = chosen;                                                      \
    assert_memory_equal(launch.groups, ((uint32_t[]){teams, 1, 1}), sizeof launch.groups); \
    assert_memory_equal(launch.items, ((uint32_t[]){threads, 1, 1}), sizeof launch.items); \
  } while (0)

TEST(our_runtime_gets_an_iteration_for_each_thread_or_one_wave_of_reducing_teams) {
  start(TGT_MODE_SPMD);
  has_our_runtime = true;
  assert_shape(choose(0, 0, 1000), 8, 128);
  assert_shape(choose(0, 0, 1ull << 33), 1 << 26, 128);
  assert_shape(choose(7, 0, 1 << 20), 7, 128);
  kernel.record_size = 8;
  assert_shape(choose(0, 0, 100000), 782, 128);
  assert_shape(choose(0, 0, 1 << 26), 1600, 128);
  assert_shape(choose(0, 1000, 1 << 26), 200, 1000);
  assert_shape(choose(0, 1, 1 << 26), 3200, 1);
  code.resident_items = 100 * 1536;
  assert_shape(choose(0, 0, 1 << 26), 1200, 128);
  code.resident_items = 0;
  kernel.mode = TGT_MODE_GENERIC;
  assert_shape(choose(0, 0, 1 << 26), 1600, 128);
  kernel.record_size = 0;
  assert_shape(choose(0, 0, 5000), 5000, 128);
  assert_shape(choose(0, 0, 1 << 26), 25600, 128);
  kernel.mode = TGT_MODE_SPMD;
  device.target.family = LT_FAMILY_AMD;
  assert_shape(choose(0, 0, 1ull << 33), (1 << 24) - 1, 256);
}

TEST(defaults_depend_on_the_vendor) {
  start(TGT_MODE_SPMD);
  assert_shape(choose(0, 0, 0), 3200, 128);
  assert_shape(choose(TGT_NO_TEAMS, 0, 0), 1, 128);
  device.target.family = LT_FAMILY_AMD;
  assert_shape(choose(0, 0, 0), 400, 256);
}

TEST(a_short_loop_spreads_over_smaller_teams) {
  start(TGT_MODE_SPMD);
  assert_shape(choose(0, 0, 1), 1, 32);
  assert_shape(choose(0, 0, 6401), 101, 64);
  assert_shape(choose(0, 0, 12800), 100, 128);
  assert_shape(choose(0, 128, 129), 2, 128);
  settings.omp_fewest_threads = 8;
  assert_shape(choose(0, 0, 64), 8, 8);
}

/* Device code adds teams x chunk to an index in 32 bits, and loops for ever if that wraps. */
TEST(ordinary_chunks_cannot_overflow_the_index) {
  start(TGT_MODE_SPMD);
  for (uint64_t trips = 1; trips <= 1 << 30; trips *= 2)
    assert_in_range(trips + choose(0, 0, trips).groups[0] * (UINT64_C(1) << 18), 0, INT32_MAX);
}

TEST(a_very_long_loop_reuses_its_teams) {
  start(TGT_MODE_SPMD);
  assert_shape(choose(0, 0, 1 << 26), 3200, 128);
  assert_shape(choose(0, 0, UINT64_C(1) << 40), 3200, 128);
  assert_shape(choose(0, 0, UINT64_MAX), 3200, 128);
}

TEST(a_generic_kernel_has_a_team_for_each_iteration_and_an_extra_warp) {
  start(TGT_MODE_GENERIC);
  assert_shape(choose(0, 10, 7), 7, 42);
  assert_shape(choose(0, 1024, 5000), 3200, 1024);
  start(TGT_MODE_GENERIC_MADE_SPMD);
  assert_shape(choose(0, 10, 7), 7, 10);
}

TEST(clauses_override_environment_variables) {
  start(TGT_MODE_SPMD);
  settings.omp_num_teams = 5;
  settings.omp_teams_thread_limit = 40;
  assert_shape(choose(0, 0, 100000), 5, 40);
  assert_shape(choose(9, 64, 100000), 9, 64);
  assert_shape(choose(TGT_NO_TEAMS, 0, 0), 1, 40);
}

TEST(limits_override_clauses) {
  start(TGT_MODE_SPMD);
  code.max_group_size = 512;
  device.max_groups[0] = 65535;
  assert_shape(choose(INT32_MAX, INT32_MAX, 0), 65535, 512);
  kernel.max_teams = 20;
  kernel.max_threads = 96;
  assert_shape(choose(100, 200, 0), 20, 96);
  settings.omp_team_limit = 3;
  assert_shape(choose(100, 0, 0), 3, 96);
}

TEST(a_kernel_without_a_loop_covers_every_iteration) {
  start(TGT_MODE_SPMD_WITHOUT_LOOP);
  settings.omp_num_teams = settings.omp_team_limit = 2;
  assert_shape(choose(0, 0, 128 * 10000 + 1), 10001, 128);
  assert_shape(choose(0, 0, 0), 1, 128);
}

TEST(a_bare_kernel_is_left_alone) {
  start(TGT_MODE_BARE);
  settings.omp_team_limit = 2;
  assert_shape(choose(5000, 3, 10), 5000, 3);
  assert_shape(choose(0, 0, 0), 1, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(our_runtime_gets_an_iteration_for_each_thread_or_one_wave_of_reducing_teams),
      cmocka_unit_test(defaults_depend_on_the_vendor),
      cmocka_unit_test(a_short_loop_spreads_over_smaller_teams),
      cmocka_unit_test(ordinary_chunks_cannot_overflow_the_index),
      cmocka_unit_test(a_very_long_loop_reuses_its_teams),
      cmocka_unit_test(a_generic_kernel_has_a_team_for_each_iteration_and_an_extra_warp),
      cmocka_unit_test(clauses_override_environment_variables),
      cmocka_unit_test(limits_override_clauses),
      cmocka_unit_test(a_kernel_without_a_loop_covers_every_iteration),
      cmocka_unit_test(a_bare_kernel_is_left_alone),
  };
  return cmocka_run_group_tests_name("shape", tests, NULL, NULL);
}
