/* Tests parallel regions, and what the omp_* routines return inside and outside them. */
#include "device/device.h"

REGION_TEST(each_thread_has_its_own_number) {
  team->cells[omp_get_thread_num()]++;
#pragma omp barrier
  for (int i = omp_get_thread_num(); i < CELLS; i += team->threads)
    REQUIRE(team->cells[i] == (i < team->threads));
  REQUIRE(omp_get_num_threads() == team->threads && omp_get_num_teams() == TEAMS);
  REQUIRE(omp_get_level() == 1 && omp_in_parallel() == (team->threads > 1));
}

REGION_TEST(nested_regions_have_one_thread) {
  int self = omp_get_thread_num(), runs = 0;
#pragma omp parallel num_threads(3)
#pragma omp parallel for reduction(+ : runs) schedule(dynamic)
  for (int i = 0; i < 3; i++) {
    runs++;
    REQUIRE(omp_get_level() == 3 && omp_get_active_level() == (team->threads > 1));
    REQUIRE(omp_get_thread_num() == 0 && omp_get_num_threads() == 1);
    REQUIRE(omp_get_ancestor_thread_num(1) == self && omp_get_team_size(1) == team->threads);
    REQUIRE(omp_get_team_size(2) == 1 && omp_get_team_size(4) == -1);
  }
  REQUIRE(runs == 3 && omp_get_thread_num() == self && omp_get_level() == 1);
}

REGION_TEST(each_thread_has_its_own_settings) {
  int self = omp_get_thread_num(), chunk;
  omp_sched_t kind;
  omp_set_num_threads(self + 1);
  omp_set_schedule(omp_sched_guided, self + 2);
#pragma omp barrier
#pragma omp parallel
  {
    REQUIRE(omp_get_max_threads() == self + 1);
    omp_set_num_threads(999);
  }
  omp_get_schedule(&kind, &chunk);
  REQUIRE(omp_get_max_threads() == self + 1 && kind == omp_sched_guided && chunk == self + 2);
}

TEST(settings_and_clauses_size_one_region_after_another) {
  volatile bool never = false;
  int sizes[6] = {0}, limit = 96;
  bool condition = never;
#pragma omp target teams num_teams(1) thread_limit(limit) map(sizes)
  {
#pragma omp parallel
    sizes[0] = omp_get_num_threads();
    omp_set_num_threads(7);
#pragma omp parallel
    {
      sizes[1] = omp_get_num_threads();
      omp_set_num_threads(3);
    }
    sizes[2] = omp_get_max_threads();
#pragma omp parallel num_threads(5000)
    sizes[3] = omp_get_num_threads();
#pragma omp parallel if (condition)
    sizes[4] = omp_get_num_threads() + 10 * omp_get_level();
    omp_set_max_active_levels(0);
#pragma omp parallel
    sizes[5] = omp_get_num_threads();
  }
  assert_memory_equal(sizes, ((int[]){96, 7, 7, 96, 11, 1}), sizeof sizes);
}

/* The passes make this kernel SPMD. */
TEST(sequential_code_between_regions_runs_once) {
  int counts[3] = {0}, sums[3] = {0};
#pragma omp target teams distribute num_teams(3) map(counts, sums)
  for (int team = 0; team < 3; team++) {
    int shared[50];
    counts[team] += 1 + omp_get_thread_num() + omp_get_level();
#pragma omp parallel for
    for (int i = 0; i < 50; i++)
      shared[i] = i + team;
    counts[team] += 10 * omp_get_num_threads();
    int sum = shared[49];
#pragma omp parallel for reduction(+ : sum) num_threads(37)
    for (int i = 0; i < 50; i++)
      sum += shared[49 - i];
    sums[team] = sum;
  }
  assert_memory_equal(counts, ((int[]){11, 11, 11}), sizeof counts);
  assert_memory_equal(sums, ((int[]){1274, 1325, 1376}), sizeof sums);
}

TEST(a_call_to_another_file_can_set_a_teams_variable) {
  int seen = 0;
#pragma omp target teams num_teams(1) map(from : seen)
  {
    int shared = 0;
    store_elsewhere(&shared, 42);
#pragma omp parallel num_threads(4)
#pragma omp masked
    seen = shared;
  }
  assert_int_equal(seen, 42);
}

TEST(a_team_with_no_room_for_workers_runs_its_regions_alone) {
  int sum = 0;
#pragma omp target teams num_teams(1) thread_limit(8) map(sum)
  {
    opaque(NULL);
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 10; i++)
      sum += i + 100 * (omp_get_num_threads() > 8);
  }
  assert_int_equal(sum, 45);
}

#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define FORTY(X, n) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) EIGHT(X, n##4) EIGHT(X, n##5)
#define EIGHTY(X) FORTY(X, 1) FORTY(X, 2)
#define DEFINE(n) int variable_##n = n;
#define COUNT(n) right += variable_##n == (n);

TEST(a_region_may_share_many_variables) {
  int right = 0;
#pragma omp target map(right)
  {
    EIGHTY(DEFINE)
    opaque(NULL);
#pragma omp parallel num_threads(2) reduction(+ : right)
    {
      EIGHTY(COUNT);
    }
  }
  assert_int_equal(right, 160);
}

TEST(a_device_knows_its_number_and_the_time) {
  int answers[3];
  double elapsed = -1, tick = 0;
#pragma omp target map(from : answers, elapsed, tick)
  {
    double start = omp_get_wtime();
    answers[0] = omp_get_device_num();
    answers[1] = omp_get_num_devices();
    answers[2] = omp_get_initial_device();
    tick = omp_get_wtick();
    elapsed = omp_get_wtime() - start;
  }
  int count = omp_get_num_devices();
  assert_memory_equal(answers, ((int[]){omp_get_default_device(), count, count}), sizeof answers);
  assert_true(elapsed >= 0 && tick > 0 && tick < 1e-6);
  if (test_device_is("amd")) /* the simulator's rate */
    assert_int_equal((long)(1 / tick + 0.5), 25000000);
}

int run_regions(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_thread_has_its_own_number),
      cmocka_unit_test(nested_regions_have_one_thread),
      cmocka_unit_test(each_thread_has_its_own_settings),
      cmocka_unit_test(settings_and_clauses_size_one_region_after_another),
      cmocka_unit_test(sequential_code_between_regions_runs_once),
      cmocka_unit_test(a_call_to_another_file_can_set_a_teams_variable),
      cmocka_unit_test(a_team_with_no_room_for_workers_runs_its_regions_alone),
      cmocka_unit_test(a_region_may_share_many_variables),
      cmocka_unit_test(a_device_knows_its_number_and_the_time),
  };
  return cmocka_run_group_tests_name("regions", tests, prove_device, NULL);
}
