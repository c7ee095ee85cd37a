// Threads wait for each other's locks, within a warp, across warps and across teams.
// on: sm_90 gfx90a
// with: lock_callees.c
#include "../parts/expect.h"
#include "../parts/lock_callees.h"

enum { TEAMS = 2, THREADS = 70, ALL = TEAMS * THREADS, LOCKS = 5 };

#pragma omp begin declare target
static omp_lock_t locks[LOCKS];
static omp_nest_lock_t nestable;
#pragma omp end declare target

#define EVERY_THREAD                                                            \
  _Pragma("omp target teams num_teams(TEAMS) thread_limit(THREADS) map(count)") \
      _Pragma("omp parallel num_threads(THREADS)")

static void take_several_in_order(void) {
  int count[LOCKS] = {0};
  EVERY_THREAD {
    int first = omp_get_thread_num() % 2, second = 2 + omp_get_thread_num() % 3;
    take_elsewhere(&locks[first]);
    omp_set_lock(&locks[second]);
    add_slowly(&count[first]);
    omp_unset_lock(&locks[first]);
    add_slowly(&count[second]);
    release_elsewhere(&locks[second]);
  }
  EXPECT(count[0] + count[1], ALL);
  EXPECT(count[2] + count[3] + count[4], ALL);
}

static void nest_and_retry(void) {
  int count[2] = {0};
  EVERY_THREAD {
    omp_set_nest_lock(&nestable);
    omp_set_nest_lock(&nestable);
    omp_unset_nest_lock(&nestable);
    add_slowly(&count[0]);
    omp_unset_nest_lock(&nestable);
#pragma omp barrier
    while (!omp_test_lock(&locks[0]))
      continue;
    add_slowly(&count[1]);
    omp_unset_lock(&locks[0]);
  }
  EXPECT(count[0], ALL);
  EXPECT(count[1], ALL);
}

static void mix_with_critical(void) {
  int count[3] = {0};
  EVERY_THREAD if (omp_get_thread_num() % 6 == 0) {
    omp_set_lock(&locks[0]);
#pragma omp critical(outer)
    {
#pragma omp critical(inner)
      add_slowly(&count[0]);
    }
    omp_unset_lock(&locks[0]);
#pragma omp critical(other)
    omp_set_lock(&locks[1]);
    add_slowly(&count[1]);
    omp_unset_lock(&locks[1]);
  }
  EXPECT(count[0], TEAMS * 12);
  EXPECT(count[1], TEAMS * 12);
}

static void lock_in_loops(void) {
  int count = 0, sum = 0;
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS) \
    schedule(dynamic, 2) map(count) reduction(+ : sum)
  for (int i = 0; i < 200; i++) {
    omp_set_lock(&locks[0]);
    sum += count;
    add_slowly(&count);
    omp_unset_lock(&locks[0]);
  }
  EXPECT(sum, 199 * 100);

  int trail = 0, expected = 0;
#pragma omp target parallel for ordered num_threads(5) schedule(dynamic) map(count, trail)
  for (int i = 0; i < 12; i++) {
    omp_set_lock(&locks[0]);
    add_slowly(&count);
    omp_unset_lock(&locks[0]);
#pragma omp ordered
    trail = trail * 3 + i;
  }
  for (int i = 0; i < 12; i++)
    expected = expected * 3 + i;
  EXPECT(count, 212);
  EXPECT(trail, expected);
}

// The barrier belongs to a region of one thread, which must not wait for the rest of its warp.
static void lock_in_nested_regions_and_tasks(void) {
  int count[2] = {0};
  EVERY_THREAD {
#pragma omp parallel num_threads(1)
    {
      omp_set_lock(&locks[0]);
#pragma omp barrier
      add_slowly(&count[0]);
      omp_unset_lock(&locks[0]);
    }
#pragma omp task
    {
      omp_set_lock(&locks[1]);
      add_slowly(&count[1]);
      omp_unset_lock(&locks[1]);
    }
  }
  EXPECT(count[0], ALL);
  EXPECT(count[1], ALL);
}

// The last thread must get the lock, although all the others keep taking it.
static void look_until_the_last_thread_writes(void) {
  int is_written = 0, count = 0;
#pragma omp target parallel num_threads(9) map(is_written, count)
  for (int has_seen = 0; !has_seen;) {
    omp_set_lock(&locks[0]);
    has_seen = is_written |= omp_get_thread_num() == 8;
    count += has_seen;
    omp_unset_lock(&locks[0]);
  }
  EXPECT(count, 9);
}

// Both threads get their first lock together, so each fails to get its second, unless they drift.
static void test_in_opposite_orders(void) {
  int count = 0;
#pragma omp target parallel num_threads(2) map(count)
  {
    int self = omp_get_thread_num();
    for (;;) {
      if (!omp_test_lock(&locks[self]))
        continue;
      if (omp_test_lock(&locks[1 - self]))
        break;
      omp_unset_lock(&locks[self]);
    }
    add_slowly(&count);
    omp_unset_lock(&locks[0]);
    omp_unset_lock(&locks[1]);
  }
  EXPECT(count, 2);
}

int main(void) {
#pragma omp target
  {
    for (int i = 0; i < LOCKS; i++)
      omp_init_lock(&locks[i]);
    omp_init_nest_lock(&nestable);
  }
  take_several_in_order();
  nest_and_retry();
  mix_with_critical();
  lock_in_loops();
  lock_in_nested_regions_and_tasks();
  look_until_the_last_thread_writes();
  test_in_opposite_orders();
  return failures;
}
