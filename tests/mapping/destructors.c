/* A device's destructors run as the process ends, so ctest looks for what these print. */
#include "omp/suite.h"

#pragma omp begin declare target
int last_value;

/* Two, because clang 19's kernel for NVIDIA passes over a table that has only one. */
__attribute__((destructor(300))) void run_first(void) { last_value *= 2; }

__attribute__((destructor(200))) void run_second(void) {
  if (current_place() != ON_HOST)
    printf("the device's destructor saw %d\n", last_value);
}
#pragma omp end declare target

int main(void) {
  prove_device(NULL);
#pragma omp target
  last_value = 21;
  return 0;
}
