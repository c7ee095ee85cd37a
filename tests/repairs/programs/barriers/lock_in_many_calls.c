// Inlining every call that leads to the lock would make many thousands of copies of it.
// on: gfx90a
#include <omp.h>

#include "../parts/expect.h"

enum { THREADS = 70 };

#pragma omp begin declare target
__attribute__((noinline)) static int level_0(omp_lock_t *lock, int *count, int path) {
  omp_set_lock(lock);
  ++*count;
  omp_unset_lock(lock);
  return path;
}

#define LEVEL(name, below)                                                            \
  __attribute__((noinline)) static int name(omp_lock_t *lock, int *count, int path) { \
    switch (path % 4) {                                                               \
    case 0:                                                                           \
      return 4 * below(lock, count, path / 4);                                        \
    case 1:                                                                           \
      return 4 * below(lock, count, (path - 1) / 4) + 1;                              \
    case 2:                                                                           \
      return 4 * below(lock, count, (path - 2) / 4) + 2;                              \
    default:                                                                          \
      return 4 * below(lock, count, (path - 3) / 4) + 3;                              \
    }                                                                                 \
  }

LEVEL(level_1, level_0)
LEVEL(level_2, level_1)
LEVEL(level_3, level_2)
LEVEL(level_4, level_3)
LEVEL(level_5, level_4)
LEVEL(level_6, level_5)
LEVEL(level_7, level_6)
LEVEL(level_8, level_7)

// Its array is larger than the room for the frames of a recursion.
__attribute__((noinline)) static int with_array(omp_lock_t *lock, int *count, int path) {
  enum { LENGTH = 3000 };
  volatile int paths[LENGTH];
  paths[path % LENGTH] = path;
  int first = level_8(lock, count, path), second = level_8(lock, count, first);
  return level_8(lock, count, first - second + paths[path % LENGTH]);
}
#pragma omp end declare target

int main(void) {
  int count = 0, paths[THREADS];
#pragma omp target map(count) map(from : paths)
  {
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(THREADS)
    {
      int self = omp_get_thread_num();
      paths[self] = with_array(&lock, &count, with_array(&lock, &count, 997 * self));
    }
  }
  EXPECT(count, 6 * THREADS);
  for (int self = 0; self < THREADS; self++)
    EXPECT(paths[self], 997 * self);
  return failures;
}
