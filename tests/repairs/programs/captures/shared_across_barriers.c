// Each thread sees what another stored before a barrier, with -g and through `restrict` too.
// flags: -g
#include <omp.h>

#include "../parts/expect.h"

static int add_in_turns(int *restrict shared) {
  int seen = *shared;
  for (int round = 1; round <= 3; round++) {
#pragma omp barrier
#pragma omp single
    *shared += round;
    seen += *shared;
  }
  return seen;
}

int main(void) {
  int direct = 1, indirect = 1, least = 100;
#pragma omp target parallel num_threads(2) map(direct, indirect) reduction(min : least)
  {
    least = direct;
    for (int round = 1; round <= 3; round++) {
#pragma omp barrier
#pragma omp single
      direct += round;
      least += direct;
    }
    least += add_in_turns(&indirect);
  }
  EXPECT(least, 2 * (1 + 2 + 4 + 7));
  return failures;
}
