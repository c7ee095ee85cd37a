// A comparison after a loop counts the lanes that left it early, though the loop made the same one.
// on: gfx90a
// levels: -O3
#include <omp.h>

#include "../parts/expect.h"

enum { THREADS = 64 };

static inline __attribute__((always_inline)) unsigned mix(int thread, int step, const int *limits) {
  unsigned x = thread;
  for (int outer = 0; outer < limits[1]; outer++)
    for (int copy = 0; copy < 3; copy++) {
      int i = 0;
      do {
        x = step > 1 ? x + step : x * 7 + thread + 1;
        if (limits[0] > 2 && (thread + x) % 4 == 0)
          break;
      } while (++i < thread % 3 + 1);
      i = 0;
      do {
        if (thread == 0)
          break;
        x = x * 7 + thread + 1;
        if (thread % 3 == 1)
          break;
      } while (++i < thread % 3 + 1);
    }
  return x;
}

int main(int argc, char **argv) {
  (void)argv;
  int step = argc + 1, limits[] = {3, 2};
  unsigned mixed[THREADS] = {0};
#pragma omp target parallel num_threads(THREADS) map(mixed, limits)
  mixed[omp_get_thread_num()] = mix(omp_get_thread_num(), step, limits);
  for (int thread = 0; thread < THREADS; thread++)
    EXPECT(mixed[thread], mix(thread, step, limits));
  return failures;
}
