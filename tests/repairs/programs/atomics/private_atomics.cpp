// `omp atomic` updates a thread's own variables, even where that is known only at run time.
// with: callees.cpp
// flags: -g
#include "../parts/callees.h"
#include "../parts/expect.h"

int main(int argc, char ** /*argv*/) {
  const int steps = 9 + argc;
  float total = 0;
  long numbers[8], sums[8];
  double reals[8];
#pragma omp target teams distribute parallel for map(total) map(from : numbers, sums, reals)
  for (int i = 0; i < 8; i++) {
    float own[2] = {};
    for (int step = 0; step < steps; step++)
      deposit(&own[step % 2], 1);
    deposit(&total, own[0] + own[1]);

    long number = 0;
    double real = reals[i] = 6;
    sums[i] = update_in_every_way(i % 2 ? &number : &numbers[i], i % 2 ? &real : &reals[i]);
    if (i % 2) {
      numbers[i] = number;
      reals[i] = real;
    }
  }
  EXPECT(total, 8 * steps);
  for (int i = 0; i < 8; i++) {
    EXPECT(numbers[i], 29);
    EXPECT(sums[i], 29 + 12);
    EXPECT(reals[i], 7.5);
  }
  return failures;
}
