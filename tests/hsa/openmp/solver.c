/* Runs an ordinary program, with a parallel loop, a reduction and a printf, on an AMD GPU. */
#include <stdio.h>

#ifdef __AMDGPU__
#define PLACE "AMD GPU"
#else
#define PLACE "wrong device"
#endif

enum { COUNT = 3000 };
static double squares[COUNT];

int main(void) {
  double sum = 0;
#pragma omp target data map(from : squares)
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < COUNT; i++)
      squares[i] = (double)i * i;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    for (int i = 0; i < COUNT; i++)
      sum += squares[i];
#pragma omp target
    printf("the %s has %.1f of %d\n", PLACE, sum, COUNT);
  }
  printf("the host has %.1f, and %.1f last\n", sum, squares[COUNT - 1]);
  return 0;
}
