// A thread sets a simple lock that it already holds, which OpenMP forbids.
// on: sm_90 gfx90a
// levels: -O2
// stops: that it holds itself
#include <omp.h>

int main(void) {
#pragma omp target
  {
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(8)
    for (int i = 0; i < 2; i++)
      omp_set_lock(&lock);
  }
}
