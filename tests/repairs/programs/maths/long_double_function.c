// A function of long double that no GPU has stops the link, with the line.
// on: gfx90a
// levels: -O2
// flags: -lm
// refused: convert its arguments to double
#include <math.h>

int main(int argc, char **argv) {
  long double x = argc + !argv;
#pragma omp target map(x)
  x = tanl(x); // refused
  return x > 1;
}
