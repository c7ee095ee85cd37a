/* Takes and releases locks in a different file from their users. */
#include "lock_callees.h"

#pragma omp begin declare target
__attribute__((noinline)) void take_elsewhere(omp_lock_t *lock) { omp_set_lock(lock); }
__attribute__((noinline)) void release_elsewhere(omp_lock_t *lock) { omp_unset_lock(lock); }

__attribute__((noinline)) int try_elsewhere(int *word) {
  return !__atomic_exchange_n(word, 1, __ATOMIC_ACQUIRE);
}

__attribute__((noinline)) void add_slowly(int *count) {
  int before = *count;
  for (volatile int delay = 0; delay < 3; delay++)
    continue;
  *count = before + 1;
}
#pragma omp end declare target
