/* These kernels use what hardening options act on: local arrays, copies, printf and a device
 * variable. */
#include <string.h>

#include "place.h"

#pragma omp begin declare target
int offset = 1;

__attribute__((noinline)) int shifted(const int *from, int count) {
  int local[16];
  memset(local, 0, 2 * (size_t)count * sizeof *local);
  memcpy(local, from, (size_t)count * sizeof *local);
  memmove(local + 1, local, (size_t)count * sizeof *local);
  return local[count] + local[count + 1] + offset;
}
#pragma omp end declare target

__attribute__((visibility("default"))) int exported(void) { return 1; }

int main(int argc, char **argv) {
  (void)argv;
  int from[4] = {1, 2, 3, 4}, count = 3 + argc, first = 0, sum = 0;
  enum place where = HOST;
  offset = 10;
#pragma omp target update to(offset)
#pragma omp target map(from : first, where)
  {
    first = shifted(from, count);
    where = place();
    printf("the kernel has %d\n", first);
  }
  offset = 20;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(always, to : offset)
  for (int i = 0; i < 4; i++)
    sum += shifted(from, count) + i;
  return report(first == 14 && sum == 102, where);
}
