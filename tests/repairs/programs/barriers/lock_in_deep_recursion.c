// The frames of a recursion that takes a lock are bounded by the stack's size.
// on: gfx90a
// levels: -O2
// stops: raise LIBOMPTARGET_STACK_SIZE
#include <omp.h>

static void descend(omp_nest_lock_t *lock, int depth) {
  omp_set_nest_lock(lock);
  if (depth)
    descend(lock, depth - 1);
  omp_unset_nest_lock(lock);
}

int main(void) {
#pragma omp target
  {
    omp_nest_lock_t lock;
    omp_init_nest_lock(&lock);
#pragma omp parallel num_threads(70)
    descend(&lock, 100000);
  }
}
