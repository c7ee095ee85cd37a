// A bare kernel runs as the hardware does, so the lanes of a wavefront cannot take turns at a lock.
// on: gfx90a
// flags: -fopenmp-extensions
// stops: two threads of one wavefront want the same lock
#include <omp.h>

int main(void) {
  omp_lock_t lock;
  int count = 0;
#pragma omp target data map(alloc : lock)
  {
#pragma omp target map(alloc : lock)
    omp_init_lock(&lock);
#pragma omp target teams ompx_bare num_teams(1) thread_limit(8) map(alloc : lock) map(count)
    {
      omp_set_lock(&lock);
      count++;
      omp_unset_lock(&lock);
    }
  }
}
