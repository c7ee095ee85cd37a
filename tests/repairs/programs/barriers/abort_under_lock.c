// A thread fails an assertion while the rest of its warp waits for its lock.
// on: sm_90 gfx90a
// stops: count < 5
#undef NDEBUG
#include <assert.h>
#include <omp.h>

int main(void) {
  int count = 0;
#pragma omp target map(count)
  {
    omp_lock_t lock;
    omp_init_lock(&lock);
#pragma omp parallel num_threads(70)
    {
      omp_set_lock(&lock);
      assert(count < 5);
      count++;
      omp_unset_lock(&lock);
    }
  }
}
