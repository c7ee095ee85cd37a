// Chunks go where the clause says, even if the next chunk's number would overflow the counter. The
// optimiser turns each chunk's iterations into one step.
// on: sm_90 gfx90a
// levels: -O2
#include <limits.h>
#include <omp.h>

#include "../parts/expect.h"

enum { CHUNK = 1 << 28 };

int main(void) {
  unsigned counts[3] = {0};
  int last = -1;
#pragma omp target parallel num_threads(3) map(counts, last)
  {
    unsigned count = 0;
    int self = omp_get_thread_num();
#pragma omp for schedule(static, CHUNK) lastprivate(last)
    for (int i = 0; i < INT_MAX; i++)
      count++, last = self;
    counts[self] = count;
  }
  EXPECT(counts[0], 3 * CHUNK);
  EXPECT(counts[1], 3 * CHUNK - 1);
  EXPECT(counts[2], 2 * CHUNK);
  EXPECT(last, 1);

#pragma omp target teams num_teams(3) map(counts)
  {
    unsigned count = 0;
#pragma omp distribute dist_schedule(static, CHUNK)
    for (unsigned i = 0; i < UINT_MAX; i++)
      count++;
    counts[omp_get_team_num()] = count;
  }
  EXPECT(counts[0], 6 * CHUNK - 1);
  EXPECT(counts[1], 5 * CHUNK);
  EXPECT(counts[2], 5 * CHUNK);
  return failures;
}
