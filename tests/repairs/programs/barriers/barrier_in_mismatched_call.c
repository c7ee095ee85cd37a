// Threads reach a barrier in different calls that cannot be inlined, since they break C's rules.
// on: gfx90a
// levels: -O0
// stops: declared with other parameters
#include <omp.h>

#pragma omp begin declare target
static void meet(int *cell) {
  ++*cell;
#pragma omp barrier
}
#pragma omp end declare target

typedef void with_extra_parameter(int *cell, int extra);

int main(void) {
  int cells[4] = {0};
#pragma omp target parallel num_threads(4) map(cells)
  {
    int self = omp_get_thread_num();
    if (self % 2)
      ((with_extra_parameter *)meet)(&cells[self], 1);
    else
      ((with_extra_parameter *)meet)(&cells[self], 2);
  }
}
