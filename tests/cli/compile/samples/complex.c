/* Checks that a device's <complex.h> agrees with the host's, in all quadrants and on the axes. */
#include <complex.h>
#include <stdio.h>

#include "place.h"

enum { FUNCTIONS = 17, SIDE = 5 };

#pragma omp begin declare target
static void apply(int point, double complex *out) {
  static const double parts[SIDE] = {-40, -0.7, 0, 1e-3, 2};
  double complex z = parts[point / SIDE] + parts[point % SIDE] * I;
  float complex w = (float complex)z;
  double complex all[FUNCTIONS] = {creal(z),  cimag(z),        cabs(z),  carg(z),  conj(z),
                                   cexp(z),   clog(z + 3),     csqrt(z), csin(z),  ccos(z),
                                   ctan(z),   csinh(z),        ccosh(z), ctanh(z), cexpf(w),
                                   csqrtf(w), cpow(z, 1.5 + I)};
  for (int i = 0; i < FUNCTIONS; i++)
    out[i] = all[i];
}
#pragma omp end declare target

int main(void) {
  double complex found[SIDE * SIDE][FUNCTIONS], expected[FUNCTIONS];
  enum place where = HOST;
#pragma omp target parallel for map(from : found, where)
  for (int point = 0; point < SIDE * SIDE; point++) {
    apply(point, found[point]);
    if (point == 0)
      where = place();
  }
  int wrong = 0;
  for (int point = 0; point < SIDE * SIDE; point++) {
    apply(point, expected);
    for (int i = 0; i < FUNCTIONS; i++)
      if (!(cabs(found[point][i] - expected[i]) <= 1e-6 * cabs(expected[i])))
        wrong = printf("function %d differs at point %d\n", i, point);
  }
  return report(!wrong, where);
}
