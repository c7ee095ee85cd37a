// Threads reach a barrier at different depths of a recursion, and through different pointers.
// on: sm_90 gfx90a
#include <omp.h>

#include "../parts/expect.h"

enum { THREADS = 70 };

#pragma omp begin declare target
static int descend(int *cells, int depth) {
  volatile int own = depth;
  if (depth)
    return descend(cells, depth - 1) + own;
  cells[omp_get_thread_num()] += omp_get_thread_num();
#pragma omp barrier
  int opposite = cells[THREADS - 1 - omp_get_thread_num()];
#pragma omp barrier
  return opposite;
}

static int add_one(int *cells, int depth) { return descend(cells, depth) + 1; }
static int (*volatile ways[])(int *cells, int depth) = {descend, add_one};
#pragma omp end declare target

int main(void) {
  int cells[THREADS] = {0}, direct[THREADS], indirect[THREADS];
#pragma omp target parallel num_threads(THREADS) map(cells) map(from : direct, indirect)
  {
    int self = omp_get_thread_num();
    direct[self] = descend(cells, self % 4);
    indirect[self] = ways[self % 2](cells, self % 3);
  }
  static const int sums_up_to[] = {0, 1, 3, 6};
  for (int self = 0; self < THREADS; self++) {
    EXPECT(direct[self], THREADS - 1 - self + sums_up_to[self % 4]);
    EXPECT(indirect[self], 2 * (THREADS - 1 - self) + sums_up_to[self % 3] + self % 2);
  }
  return failures;
}
