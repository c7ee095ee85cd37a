/* Tests destructors in device code. They run at process exit, so ctest checks what they print. */
#include "omp/suite.h"

#pragma omp begin declare target
int last_value;

/* There are two destructors, because clang 19's NVIDIA code skips a table with only one entry. */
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
