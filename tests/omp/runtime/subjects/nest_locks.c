/* Scenarios for nestable locks on the CPU device, where many tasks run on one thread. */
#include <omp.h>

#include "subject.h"

/* Prints what omp_test_nest_lock tells one task after another. */
SCENARIO(owners) {
  enum { LOCKS = 5, TRIES = 11 };
  omp_nest_lock_t locks[LOCKS];
  int depths[TRIES] = {0};
#pragma omp target enter data map(alloc : locks)
#pragma omp target map(depths)
  {
    for (int i = 0; i < LOCKS; i++)
      omp_init_nest_lock(&locks[i]);
    omp_set_nest_lock(&locks[0]);
#pragma omp task shared(locks, depths)
    depths[0] = omp_test_nest_lock(&locks[0]) + omp_is_initial_device();
#pragma omp taskwait
#pragma omp parallel num_threads(2)
#pragma omp masked
    {
      depths[1] = omp_test_nest_lock(&locks[0]);
      omp_set_nest_lock(&locks[1]);
#pragma omp parallel if (0)
      depths[2] = omp_test_nest_lock(&locks[1]);
      for (int i = 3; i < 5; i++) {
#pragma omp task if (0) shared(locks, depths)
        depths[i] = omp_test_nest_lock(&locks[2]);
      }
      depths[5] = omp_test_nest_lock(&locks[1]);
    }
    depths[6] = omp_test_nest_lock(&locks[0]);
  }
#pragma omp target map(depths)
  depths[7] = omp_test_nest_lock(&locks[0]);
#pragma omp target map(depths)
#pragma omp taskloop num_tasks(2) shared(locks, depths)
  for (int i = 8; i < 10; i++)
    depths[i] = omp_test_nest_lock(&locks[3]);
#pragma omp target teams num_teams(100) reduction(+ : depths[10 : 1])
  depths[10] += omp_test_nest_lock(&locks[4]) > 1;
  for (int i = 0; i < TRIES; i++)
    printf("%d%c", depths[i], i + 1 < TRIES ? ' ' : '\n');
}

SCENARIO(contention) {
  enum { TASKS = 300 };
  int count = 0;
#pragma omp target map(count)
  {
    omp_nest_lock_t lock;
    omp_init_nest_lock_with_hint(&lock, omp_sync_hint_contended);
#pragma omp parallel num_threads(4)
#pragma omp single
    for (int i = 0; i < TASKS; i++) {
#pragma omp task untied shared(lock, count)
      {
        omp_set_nest_lock(&lock);
        count += omp_test_nest_lock(&lock) == 2 && !omp_is_initial_device();
        omp_unset_nest_lock(&lock);
        omp_unset_nest_lock(&lock);
      }
    }
    omp_destroy_nest_lock(&lock);
  }
  CHECK(count == TASKS);
}

SCENARIO(deadlock) {
#pragma omp target
  {
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
    omp_set_nest_lock(&lock);
#pragma omp task if (0) shared(lock)
    omp_set_nest_lock(&lock);
  }
}
