// The threads of a `target parallel` share a scalar with no clause. The host's keeps its value.
// levels: -g -O0 -O2
#include <omp.h>

#include "../parts/expect.h"

static int resident;
#pragma omp declare target(resident)

int main(void) {
  int seen[2] = {0}, sum = 1, step = 2;
#pragma omp target parallel num_threads(2) map(seen)
  {
#pragma omp for reduction(+ : sum, resident)
    for (int i = 0; i < 4; i++) {
      sum += step;
      resident += 100;
    }
    seen[omp_get_thread_num()] = sum + resident;
  }
  EXPECT(seen[0], 409);
  EXPECT(seen[1], 409);
  EXPECT(sum, 1);
  return failures;
}
