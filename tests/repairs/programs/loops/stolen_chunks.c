// `lastprivate` gets the last iteration's value when the thread that ran it goes on to find more
// work. The first iteration holds up its thread until over half have run, to force that.
//
// on: cpu
#include <omp.h>

#include "../parts/expect.h"

enum { TRIPS = 64 };

int main(void) {
  for (int on_device = 0; on_device < 2; on_device++) {
    int last = -1, done = 0;
#pragma omp target parallel for if (target : on_device) num_threads(2) schedule(dynamic) \
    lastprivate(last) map(last, done)
    for (int i = 0; i < TRIPS; i++) {
      double deadline = omp_get_wtime() + 1;
      while (i == 0 && __atomic_load_n(&done, __ATOMIC_SEQ_CST) < TRIPS / 2 + 1 &&
             omp_get_wtime() < deadline)
        continue;
      __atomic_fetch_add(&done, 1, __ATOMIC_SEQ_CST);
      last = i;
    }
    EXPECT(last, TRIPS - 1);
  }
  return failures;
}
