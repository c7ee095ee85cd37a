// A local variable with an allocator is still each thread's own, and a team's is the team's.
#include <omp.h>
#include <stdint.h>

#include "../parts/expect.h"

int main(void) {
  int seen[4], copy = 0;
#pragma omp target teams num_teams(1) thread_limit(2) map(from : seen)
  {
    int tile[2] = {0};
#pragma omp allocate(tile) allocator(omp_pteam_mem_alloc)
#pragma omp parallel num_threads(2) private(copy) allocate(omp_default_mem_alloc : copy)
    {
      int thread = omp_get_thread_num(), plain = thread + 10, fast = thread + 20;
#pragma omp allocate(plain) align(64)
#pragma omp allocate(fast) allocator(omp_pteam_mem_alloc)
      copy = thread + 30;
      tile[thread] = 40;
#pragma omp barrier
      if (thread == 0) {
        seen[0] = plain + (int)((uintptr_t)&plain % 64);
        seen[1] = fast;
        seen[2] = copy;
        seen[3] = tile[omp_get_num_threads() - 1];
      }
    }
  }
  for (int i = 0; i < 4; i++)
    EXPECT(seen[i], 10 * (i + 1));
  return failures;
}
