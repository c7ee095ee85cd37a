// omp_set_num_teams and omp_set_teams_thread_limit in a kernel hold for the device's later kernels.
// on: sm_90 gfx90a
// levels: -O2
#include <omp.h>

#include "../parts/expect.h"

int main(void) {
  int before = -1, after = -1, teams = 0, threads = 0;
#pragma omp target map(before, after)
  {
    before = omp_get_max_teams() + omp_get_teams_thread_limit();
    omp_set_num_teams(3);
    omp_set_teams_thread_limit(5);
    after = 10 * omp_get_max_teams() + omp_get_teams_thread_limit();
  }
  EXPECT(before, 0);
  EXPECT(after, 35);
#pragma omp target teams distribute parallel for reduction(max : teams, threads)
  for (int i = 0; i < 100; i++)
    teams = omp_get_num_teams(), threads = omp_get_num_threads();
  EXPECT(teams, 3);
  EXPECT(threads, 5);
#pragma omp target teams num_teams(4) reduction(max : teams)
  teams = omp_get_num_teams();
  EXPECT(teams, 4);
  return failures;
}
