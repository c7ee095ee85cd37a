// The absolute values of <stdlib.h> link and work in C, where no header defines them for AMD.
// levels: -O0
#include <math.h>
#include <stdlib.h>

int main(int count, char **arguments) {
  (void)arguments;
  long sum = 0;
#pragma omp target map(from : sum)
  sum = abs(-count) + labs(-2L * count) + llabs(-3LL * count);
  return sum != 6L * count;
}
