// A wavefront's lanes cannot reconverge while they are at different depths of a recursion.
// on: gfx90a
// stops: came to a barrier in different calls
#include <omp.h>

static void descend(volatile int *depth) {
  if (--*depth) {
    descend(depth);
    ++*depth;
    return;
  }
#pragma omp barrier
}

int main(void) {
#pragma omp target parallel num_threads(8)
  descend(&(volatile int){omp_get_thread_num() + 1});
}
