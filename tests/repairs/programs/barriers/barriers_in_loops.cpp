// Loops with barriers that begin with the same test of the thread as the code before them.
#include <omp.h>

#include "../parts/expect.h"

enum { THREADS = 64 };

static void until_converged(int limit) {
  int steps = -1, sum = 0;
#pragma omp target teams num_teams(1) thread_limit(THREADS) map(steps, sum)
#pragma omp parallel
  {
    if (omp_get_thread_num() == 0)
      steps = 0;
    for (int step = 0; step < limit;) {
      if (omp_get_thread_num() == 0)
        steps++;
#pragma omp barrier
      step = steps;
#pragma omp for reduction(+ : sum)
      for (int i = 0; i < THREADS; i++)
        sum += step;
    }
  }
  EXPECT(steps, limit);
  EXPECT(sum, THREADS * (limit + 1) * limit / 2.0);
}

// Here the tests are those that leave a team's sequential code to its first thread.
static void tasks_between_regions(int rows) {
  int counts[2] = {}, sum = 0;
#pragma omp target teams distribute reduction(+ : sum) map(counts) thread_limit(THREADS)
  for (int row = rows - 1; row >= 0; row--) {
    counts[row] = 10;
    for (int step = 1; step < 9; step++) {
#pragma omp task default(shared)
      counts[row] += step;
#pragma omp taskwait
#pragma omp parallel for reduction(+ : sum)
      for (int i = 0; i < 5; i++)
        sum += counts[row];
    }
  }
  EXPECT(sum, rows * 5 * (8 * 10 + 120));
}

int main(int argc, char **) {
  until_converged(argc + 4);
  tasks_between_regions(argc + 1);
  return failures;
}
