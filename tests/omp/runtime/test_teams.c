/* Tests that a region on the CPU device is apart from the host's regions around it, and gets the
 * teams that it asks for, without a word from libomp. */
#include "harness.h"

#define WITH_WARNINGS "KMP_WARNINGS=1"

static void a_region_begins_at_level_0_wherever_it_is_met(void **state) {
  (void)state;
  assert_prints(RUN_AS("teams", "levels", "KMP_BLOCKTIME=0", "KMP_TEAMS_THREAD_LIMIT=2"), "");
  assert_prints(RUN_AS("final_task", "final_task"), "");
}

static void control_variables_cross_in_neither_direction(void **state) {
  (void)state;
  assert_prints(RUN_AS("teams", "icvs", "OMP_NUM_THREADS=3", "OMP_SCHEDULE=guided,5"),
                "3 0 1 3,5 0 0\n3 0 1 3,5 4 4\n7 1 7 2,7 7 7\n");
}

static void num_teams_is_not_limited_by_the_cores(void **state) {
  (void)state;
  assert_prints(RUN_AS("teams", "many_teams", WITH_WARNINGS), "");
  assert_prints(RUN_AS("unasked_teams", "count_teams", "KMP_CONSISTENCY_CHECK=all"),
                "301 teams, 1000 trips\n");
  assert_prints(RUN_AS("unasked_teams", "count_teams", WITH_WARNINGS), "301 teams, 1000 trips\n");
  assert_prints(RUN_AS("unasked_teams", "count_teams", WITH_WARNINGS, "OMP_NUM_THREADS=1"),
                "301 teams, 1000 trips\n");
}

static void each_team_has_its_own_copies(void **state) {
  (void)state;
  assert_prints(RUN_AS("unasked_teams", "copies"), "");
}

/* The last number shows that the kernel's num_threads has not reached the host. */
static void many_teams_reduce_apart_and_together(void **state) {
  (void)state;
  assert_prints(RUN_AS("unasked_teams", "reductions", "OMP_NUM_THREADS=2"), "1000 1001 2\n");
  assert_prints(
      RUN_AS("unasked_teams", "reductions", "OMP_NUM_THREADS=2", "KMP_TEAMS_THREAD_LIMIT=1"),
      "1000 1001 2\n");
  assert_prints(RUN_AS("unasked_teams", "large_copies", "KMP_TEAMS_THREAD_LIMIT=1"), "");
}

/* The last line is from inside a parallel region, where a region's default is one thread. */
static void the_hosts_threads_are_not_the_devices(void **state) {
  (void)state;
  assert_prints(RUN_AS("unasked_teams", "count_threads", "OMP_NUM_THREADS=3"),
                "3 4 2\n3 4 2\n1 4 2\n");
  assert_prints(RUN_AS("plain_queries", "ask", "OMP_NUM_THREADS=3"), "0 3 1 0\n0 3 1 0\n0 1 1 0\n");
}

static void a_thread_limit_counts_the_regions_own_threads(void **state) {
  (void)state;
  assert_prints(RUN_AS("teams", "thread_limits", WITH_WARNINGS, "OMP_THREAD_LIMIT=9"),
                "9 6\n4 4\n4 4\n9 6\n");
  assert_prints(RUN_AS("unasked_teams", "count_threads", WITH_WARNINGS, "OMP_NUM_THREADS=2",
                       "OMP_THREAD_LIMIT=3"),
                "2 3 2\n2 3 2\n1 3 2\n");
}

static void teams_that_wait_for_each_other_end(void **state) {
  (void)state;
  assert_prints(RUN_AS("teams", "waiting_teams", WITH_WARNINGS, "KMP_TEAMS_THREAD_LIMIT=2"), "");
}

static void a_region_does_not_wait_for_the_hosts_tasks(void **state) {
  (void)state;
  assert_prints(RUN_AS("teams", "pending_task"), "");
}

static void a_task_owns_a_nestable_lock(void **state) {
  (void)state;
  assert_prints(RUN_AS("nest_locks", "owners"), "0 0 0 1 0 2 2 0 1 0 0\n");
  assert_prints(RUN_AS("nest_locks", "contention"), "");
  assert_contains(error_of(RUN_AS("nest_locks", "deadlock")), "would wait for ever");
}

const struct test teams_tests[] = {
    TEST(a_region_begins_at_level_0_wherever_it_is_met, CPU),
    TEST(control_variables_cross_in_neither_direction, CPU),
    TEST(num_teams_is_not_limited_by_the_cores, CPU),
    TEST(each_team_has_its_own_copies, CPU),
    TEST(many_teams_reduce_apart_and_together, CPU),
    TEST(a_task_owns_a_nestable_lock, CPU),
    TEST(the_hosts_threads_are_not_the_devices, CPU),
    TEST(a_thread_limit_counts_the_regions_own_threads, CPU),
    TEST(teams_that_wait_for_each_other_end, CPU),
    TEST(a_region_does_not_wait_for_the_hosts_tasks, CPU),
    {0},
};
