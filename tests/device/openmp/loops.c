/* Tests loops of each schedule, over threads and over teams. */
#include <limits.h>

#include "device/device.h"

enum { TRIPS = 150 };

/* Checks that each iteration has added one to its cell, and clears the cells for the next loop. */
static void require_visits(struct team_data *team, int trips) {
#pragma omp barrier
  for (int i = omp_get_thread_num(); i <= TRIPS; i += team->threads) {
    REQUIRE(team->cells[i] == (i < trips));
    team->cells[i] = 0;
  }
#pragma omp barrier
}

/* `owner` is the thread that must run iteration i, or -1 for any. */
#define LOOP(type, trips, owner, ...)                        \
  PRAGMA(omp for nowait __VA_ARGS__)                         \
  for (type i = 0; i < (type)(trips); i++) {                 \
    team->cells[i]++;                                        \
    REQUIRE((owner) < 0 || (owner) == omp_get_thread_num()); \
  }                                                          \
  require_visits(team, trips)

REGION_TEST(static_schedules_deal_in_order) {
  LOOP(int, TRIPS, (int)i / 3 % team->threads, schedule(static, 3));
  LOOP(unsigned, TRIPS, (int)i % team->threads, schedule(static, 1));
  LOOP(long, team->threads, (int)i, schedule(static));
  LOOP(unsigned long, TRIPS, -1, schedule(static));
  LOOP(int, TRIPS, 0, schedule(static, INT_MAX));
  LOOP(long, TRIPS, 0, schedule(static, LONG_MAX));
  LOOP(int, team->count, -1, );
}

REGION_TEST(dynamic_schedules_run_each_iteration_once) {
  LOOP(int, TRIPS, -1, schedule(dynamic));
  LOOP(unsigned long, TRIPS, -1, schedule(monotonic : dynamic, 7));
  LOOP(long, TRIPS, -1, schedule(guided, 2));
  LOOP(unsigned, 3, -1, schedule(auto));
  LOOP(int, TRIPS, -1, schedule(dynamic, INT_MAX));
}

REGION_TEST(the_runtime_schedule_is_the_one_that_was_set) {
  for (omp_sched_t kind = omp_sched_static; kind <= omp_sched_auto; kind++) {
    omp_set_schedule(kind, 2);
    LOOP(int, TRIPS, kind == omp_sched_static ? i / 2 % team->threads : -1, schedule(runtime));
  }
}

REGION_TEST(a_loop_may_start_while_others_are_still_in_the_last) {
  for (int half = 0; half < 2; half++) {
#pragma omp for schedule(dynamic) nowait
    for (int i = half; i < TRIPS; i += 2)
      team->cells[i]++;
  }
  require_visits(team, TRIPS);
}

REGION_TEST(ordered_parts_run_in_order) {
#pragma omp for ordered schedule(dynamic, 2)
  for (int i = 0; i < 12; i++) {
    if (i % 3 == 1)
      continue;
#pragma omp ordered
    team->cells[team->count++] = i;
  }
#pragma omp for ordered
  for (int i = 12; i < 20; i++) {
#pragma omp ordered
    team->cells[team->count++] = i;
  }
  REQUIRE(team->count == 16);
  for (int i = 1; i < 16; i++)
    REQUIRE(team->cells[i] > team->cells[i - 1]);
}

REGION_TEST(dependences_between_iterations_are_met) {
#pragma omp for ordered(1)
  for (int i = 1; i < 40; i++) {
#pragma omp ordered doacross(sink : i - 1)
    team->cells[i] = team->cells[i - 1] + 1;
#pragma omp ordered doacross(source:)
  }
  REQUIRE(team->cells[39] == 39);
}

#define DOACROSS(trips, owner, ...)            \
  PRAGMA(omp for ordered(1) __VA_ARGS__)       \
  for (int i = 0; i < (trips); i++) {          \
    PRAGMA(omp ordered doacross(sink : i - 1)) \
    REQUIRE(!i || team->cells[i - 1]);         \
    REQUIRE((owner) == omp_get_thread_num());  \
    team->cells[i]++;                          \
    PRAGMA(omp ordered doacross(source:))      \
  }                                            \
  require_visits(team, trips)

REGION_TEST(a_doacross_loop_keeps_its_static_schedule) {
  DOACROSS(14, i / 2 % team->threads, schedule(static, 2));
  DOACROSS(5, team->threads > 1 ? i : 0, schedule(static));
  omp_set_schedule(omp_sched_static, 3);
  DOACROSS(7, i / 3 % team->threads, schedule(runtime));
}

REGION_TEST(each_section_runs_once) {
#pragma omp sections
  {
    team->cells[0]++;
#pragma omp section
    team->cells[1]++;
#pragma omp section
    team->cells[2]++;
  }
  require_visits(team, 3);
}

#define LAST(...)                                            \
  PRAGMA(omp target __VA_ARGS__ lastprivate(last) map(last)) \
  for (int i = 0; i < trips; i++)                            \
    last = i;                                                \
  assert_int_equal(last, trips - 1);                         \
  last = -1

TEST(the_last_iteration_leaves_its_value) {
  for (int trips = 1, last = -1; trips < 1000; trips = trips * 20 + 1) {
    LAST(teams distribute parallel for);
    LAST(teams distribute parallel for num_teams(3) schedule(dynamic, 5));
    LAST(teams distribute num_teams(4) dist_schedule(static, 9));
    LAST(parallel for schedule(guided));
  }
}

TEST(dist_schedule_deals_chunks_to_teams) {
  int teams[500], threads[500], sum = 0;
#pragma omp target teams distribute parallel for num_teams(3) num_threads(4) \
    dist_schedule(static, 50) schedule(static, 2) reduction(+ : sum) map(from : teams, threads)
  for (int i = 0; i < 500; i++) {
    teams[i] = omp_get_team_num();
    threads[i] = omp_get_thread_num();
    sum++;
  }
  for (int i = 0; i < 500; i++) {
    assert_int_equal(teams[i], i / 50 % 3);
    assert_int_equal(threads[i], i % 50 / 2 % 4);
  }
  assert_int_equal(sum, 500);
}

TEST(a_reduction_does_not_change_chunks_of_the_teams_size) {
  int teams[512], sum = 0;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(64) \
    dist_schedule(static, 64) reduction(+ : sum) map(from : teams)
  for (int i = 0; i < 512; i++) {
    teams[i] = omp_get_team_num();
    sum++;
  }
  for (int i = 0; i < 512; i++)
    assert_int_equal(teams[i], i / 64 % 2);
  assert_int_equal(sum, 512);
}

/* The number of teams times the chunk size is 2^32, which wraps to 0 in a 32-bit counter. */
TEST(a_stride_may_exceed_the_counter) {
  int visits[100] = {0};
#pragma omp target teams distribute parallel for num_teams(4) dist_schedule(static, 1 << 30) \
    map(visits)
  for (int i = 0; i < 100; i++)
    visits[i]++;
  for (int i = 0; i < 100; i++)
    assert_int_equal(visits[i], 1);
}

#if defined __NVPTX__ || defined __AMDGPU__
void __kmpc_distribute_static_init_4(void *where, int caller, int kind, int *has_last, int *lower,
                                     int *upper, int *stride, int step, int chunk);
#endif

/* The loop is too long to run, so this steps through its chunks as the compiler's code would. */
TEST(a_counter_does_not_wrap_at_the_end_of_the_longest_loop) {
  long covered = 0, wraps = 0;
#pragma omp target teams num_teams(3) map(covered, wraps) reduction(+ : covered, wraps)
  {
#if defined __NVPTX__ || defined __AMDGPU__
    int last = 0, lower = 0, upper = INT_MAX - 1, stride = 0;
    __kmpc_distribute_static_init_4(NULL, 0, 91, &last, &lower, &upper, &stride, 1, 1 << 26);
    for (long first = lower, end = upper; first < INT_MAX; first += stride, end += stride) {
      covered += (end < INT_MAX ? end : INT_MAX - 1) - first + 1;
      wraps += first + stride > INT_MAX;
    }
#endif
  }
  assert_int_equal(covered, INT_MAX);
  assert_int_equal(wraps, 0);
}

int run_loops(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(static_schedules_deal_in_order),
      cmocka_unit_test(dynamic_schedules_run_each_iteration_once),
      cmocka_unit_test(the_runtime_schedule_is_the_one_that_was_set),
      cmocka_unit_test(a_loop_may_start_while_others_are_still_in_the_last),
      cmocka_unit_test(ordered_parts_run_in_order),
      cmocka_unit_test(dependences_between_iterations_are_met),
      cmocka_unit_test(a_doacross_loop_keeps_its_static_schedule),
      cmocka_unit_test(each_section_runs_once),
      cmocka_unit_test(the_last_iteration_leaves_its_value),
      cmocka_unit_test(dist_schedule_deals_chunks_to_teams),
      cmocka_unit_test(a_reduction_does_not_change_chunks_of_the_teams_size),
      cmocka_unit_test(a_stride_may_exceed_the_counter),
      cmocka_unit_test(a_counter_does_not_wrap_at_the_end_of_the_longest_loop),
  };
  return cmocka_run_group_tests_name("loops", tests, prove_device, NULL);
}
