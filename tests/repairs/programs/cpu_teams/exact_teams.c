// Code with a team for each tile and a thread for each element gets the shape that it counts on,
// however few cores there are.
// levels: -g -O0 -O2
#include <omp.h>

#include "../parts/expect.h"

enum { TEAMS = 9, THREADS = 32, COUNT = TEAMS * THREADS };

int main(int count, char **words) {
  (void)words;
  int values[COUNT], sum = 0, narrow = 0, alone = 0;
#pragma omp target teams num_teams(TEAMS *count) thread_limit(THREADS) map(from : values)
  {
    int tile[THREADS];
#pragma omp parallel
    {
      int thread = omp_get_thread_num(), i = omp_get_team_num() * THREADS + thread;
      tile[thread] = i;
#pragma omp barrier
      values[i] = tile[THREADS - 1 - thread];
    }
  }
  EXPECT(values[0], THREADS - 1);
  EXPECT(values[COUNT - 1], COUNT - THREADS);

#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) reduction(+ : sum, narrow, alone)
  {
#pragma omp parallel num_threads(5) if (count < 0) reduction(+ : alone)
    alone++;
#pragma omp parallel reduction(+ : sum)
    sum += omp_get_team_num() * THREADS + omp_get_thread_num();
#pragma omp parallel num_threads(3) reduction(+ : narrow)
    narrow++;
  }
  EXPECT(2 * sum, COUNT * (COUNT - 1));
  EXPECT(narrow, 3 * TEAMS);
  EXPECT(alone, TEAMS);

  // Asking for the number of threads only to report it is not adapting to it.
  int teams = 0, threads = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) map(teams, threads)
#pragma omp parallel num_threads(THREADS)
  if (omp_get_team_num() == TEAMS - 1 && omp_get_thread_num() == THREADS - 1) {
    teams = omp_get_num_teams();
    threads = omp_get_num_threads();
  }
  EXPECT(teams, TEAMS);
  EXPECT(threads, THREADS);
  return failures;
}
