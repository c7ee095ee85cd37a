// A region gets the value of a small complex number, with debug information too.
// flags: -g
#include <complex.h>

#include "../parts/expect.h"

int main(int argc, char **argv) {
  (void)argv;
  float complex number = (float)argc + 3 * I;
  float parts[2], sum = 0;
#pragma omp target map(parts)
  {
    parts[0] = crealf(number);
    parts[1] = cimagf(number);
  }
  EXPECT(parts[0], 1);
  EXPECT(parts[1], 3);
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 10; i++)
    sum += crealf(number) - cimagf(number);
  EXPECT(sum, -20);
  return failures;
}
