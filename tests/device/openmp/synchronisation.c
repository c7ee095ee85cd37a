/* Tests barriers, the constructs that select one thread, critical regions, locks and atomics. */
#include "device/device.h"

REGION_TEST(barriers_keep_threads_in_step) {
  int self = omp_get_thread_num();
  for (int round = 1; round < 6; round++) {
    team->cells[self] = round;
#pragma omp barrier
    REQUIRE(team->cells[team->threads - 1 - self] == round);
#pragma omp barrier
  }
}

REGION_TEST(one_thread_runs_single_and_masked) {
#pragma omp single nowait
  team->cells[0]++;
#pragma omp masked
  team->cells[1] += 1 + omp_get_thread_num();
#pragma omp masked filter(team->threads - 1)
  team->cells[2] += 1 + omp_get_thread_num();
#pragma omp single
  team->cells[3]++;
  REQUIRE(team->cells[0] == 1 && team->cells[1] == 1 && team->cells[3] == 1);
  REQUIRE(team->cells[2] == team->threads);
}

REGION_TEST(copyprivate_reaches_every_thread) {
  double real = 0;
  int many[20] = {0};
#pragma omp single copyprivate(real, many)
  {
    real = 2.5;
    many[19] = 7 + omp_get_team_num();
  }
  REQUIRE(real == 2.5 && many[19] == 7 + omp_get_team_num());
}

/* Lets other threads run between the load and the store. */
static void add_slowly(int *count) {
  int before = *count;
  opaque(count);
  *count = before + 1;
}

REGION_TEST(critical_regions_exclude) {
  if (omp_get_thread_num() % 3 == 0) {
#pragma omp critical(named)
    add_slowly(&team->count);
  }
#pragma omp barrier
  REQUIRE(team->count == (team->threads + 2) / 3);
}

REGION_TEST(locks_exclude) {
#pragma omp single
  omp_init_lock(&team->lock);
  for (int i = 0; i < 2 && omp_get_thread_num() % 5 == 0; i++) {
    omp_set_lock(&team->lock);
    add_slowly(&team->count);
    omp_unset_lock(&team->lock);
  }
#pragma omp barrier
  REQUIRE(team->count == (team->threads + 4) / 5 * 2);
  if (omp_test_lock(&team->lock))
    team->cells[0]++;
#pragma omp barrier
  REQUIRE(team->cells[0] == 1);
}

TEST(a_lock_excludes_across_teams) {
  omp_lock_t lock;
  int count = 0;
#pragma omp target data map(alloc : lock)
  {
#pragma omp target map(alloc : lock)
    omp_init_lock(&lock);
#pragma omp target teams num_teams(9) map(alloc : lock) map(count)
    {
      omp_set_lock(&lock);
      add_slowly(&count);
      omp_unset_lock(&lock);
    }
  }
  assert_int_equal(count, 9);
}

/* The CUDA simulator runs no kernels concurrently, so a kernel that ends while it holds the lock
 * represents one that is still running. */
TEST(a_thread_of_another_kernel_does_not_own_a_nested_lock) {
  omp_nest_lock_t lock;
  int depth = -1;
#pragma omp target data map(alloc : lock)
  {
#pragma omp target map(alloc : lock)
    {
      omp_init_nest_lock(&lock);
      omp_set_nest_lock(&lock);
    }
#pragma omp target map(alloc : lock) map(from : depth)
    depth = omp_test_nest_lock(&lock);
  }
  assert_int_equal(depth, 0);
}

TEST(a_nested_lock_counts_its_owners_claims) {
  int depths[3] = {0};
#pragma omp target map(depths)
  {
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
#pragma omp parallel num_threads(2)
    {
#pragma omp masked
      {
        omp_set_nest_lock(&lock);
        depths[0] = omp_test_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
      }
#pragma omp barrier
#pragma omp masked filter(1)
      depths[1] = omp_test_nest_lock(&lock);
#pragma omp barrier
#pragma omp masked
      omp_unset_nest_lock(&lock);
#pragma omp barrier
#pragma omp masked filter(1)
      depths[2] = omp_test_nest_lock(&lock);
    }
  }
  assert_memory_equal(depths, ((int[]){2, 0, 1}), sizeof depths);
}

/* The thread that is awaited is a lane of the same warp as the one that spins. */
TEST(a_thread_may_spin_on_a_flush) {
  enum { THREADS = 4 };
  int turn = THREADS - 1;
#pragma omp target parallel num_threads(THREADS) map(turn)
  {
    while (turn != omp_get_thread_num()) {
#pragma omp flush
    }
    turn--;
#pragma omp flush
  }
  assert_int_equal(turn, -1);
}

/* Every task here runs on the thread of the task that set the lock. */
TEST(a_task_owns_a_nested_lock) {
  int depths[7] = {0};
#pragma omp target map(depths)
  {
    omp_nest_lock_t locks[3];
    for (int i = 0; i < 3; i++)
      omp_init_nest_lock(&locks[i]);
    omp_set_nest_lock(&locks[0]);
#pragma omp task shared(locks, depths)
    depths[0] = omp_test_nest_lock(&locks[0]);
#pragma omp taskwait
#pragma omp parallel num_threads(2)
#pragma omp masked
    {
      depths[1] = omp_test_nest_lock(&locks[0]);
      omp_set_nest_lock(&locks[1]);
#pragma omp parallel
      depths[2] = omp_test_nest_lock(&locks[1]);
      for (int i = 3; i < 5; i++) {
#pragma omp task if (0) shared(locks, depths)
        depths[i] = omp_test_nest_lock(&locks[2]);
      }
      depths[5] = omp_test_nest_lock(&locks[1]);
    }
    depths[6] = omp_test_nest_lock(&locks[0]);
  }
  assert_memory_equal(depths, ((int[]){0, 0, 0, 1, 0, 2, 2}), sizeof depths);
}

#pragma clang diagnostic ignored "-Watomic-alignment"

TEST(atomics_may_be_wider_than_the_hardwares) {
  _Complex double sum = 0;
#pragma omp target teams distribute parallel for num_teams(2) map(sum)
  for (int i = 0; i < 70; i++) {
#pragma omp atomic
    sum += __builtin_complex(1.0, 2.0);
  }
  assert_true(sum == __builtin_complex(70.0, 140.0));
}

REGION_TEST(cancellation_is_off) {
#pragma omp for
  for (int i = 0; i < 20; i++) {
#pragma omp cancel for
    team->cells[i]++;
  }
  REQUIRE(team->cells[0] == 1 && team->cells[19] == 1 && !omp_get_cancellation());
}

int run_synchronisation(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(barriers_keep_threads_in_step),
      cmocka_unit_test(one_thread_runs_single_and_masked),
      cmocka_unit_test(copyprivate_reaches_every_thread),
      cmocka_unit_test(critical_regions_exclude),
      cmocka_unit_test(locks_exclude),
      cmocka_unit_test(a_lock_excludes_across_teams),
      cmocka_unit_test(a_thread_of_another_kernel_does_not_own_a_nested_lock),
      cmocka_unit_test(a_nested_lock_counts_its_owners_claims),
      cmocka_unit_test(a_thread_may_spin_on_a_flush),
      cmocka_unit_test(a_task_owns_a_nested_lock),
      cmocka_unit_test(atomics_may_be_wider_than_the_hardwares),
      cmocka_unit_test(cancellation_is_off),
  };
  return cmocka_run_group_tests_name("synchronisation", tests, prove_device, NULL);
}
