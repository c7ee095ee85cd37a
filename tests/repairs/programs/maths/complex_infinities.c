// The functions of <complex.h> treat zeros, infinities and NaNs as the host's do.
// on: sm_90 gfx90a
// levels: -O2
// flags: -lm
#include <complex.h>
#include <math.h>

#include "../parts/expect.h"

enum { VALUES = 7, FUNCTIONS = 10 };

static void evaluate(int is_on_device, double complex results[VALUES * VALUES][FUNCTIONS]) {
  double values[VALUES] = {0, -0.0, 2, -0.5, INFINITY, -INFINITY, NAN};
#pragma omp target if (is_on_device) map(from : results[0 : VALUES * VALUES])
  for (int i = 0; i < VALUES * VALUES; i++) {
    double complex z = __builtin_complex(values[i / VALUES], values[i % VALUES]);
    double complex all[FUNCTIONS] = {cexp(z),  clog(z), csqrt(z), csinh(z), ccosh(z),
                                     ctanh(z), csin(z), ccos(z),  ctan(z),  csqrtf(z)};
    for (int f = 0; f < FUNCTIONS; f++)
      results[i][f] = all[f];
  }
}

/* C leaves some signs open where an argument is not finite. */
static int agree(double got, double want, int has_sign) {
  if (isnan(want) || isnan(got))
    return isnan(want) && isnan(got);
  if (has_sign && !signbit(got) != !signbit(want))
    return 0;
  return fabs(got) == fabs(want) || fabs(fabs(got / want) - 1) < 1e-6;
}

int main(void) {
  static double complex got[VALUES * VALUES][FUNCTIONS], want[VALUES * VALUES][FUNCTIONS];
  evaluate(1, got);
  evaluate(0, want);
  for (int i = 0; i < VALUES * VALUES; i++)
    for (int f = 0; f < FUNCTIONS; f++) {
      int x = i / VALUES, y = i % VALUES, is_circular = f >= 6 && f <= 8;
      int has_sign = x < 6 && y < 6 && (is_circular ? x : y) < 4;
      if (!agree(creal(got[i][f]), creal(want[i][f]), has_sign) ||
          !agree(cimag(got[i][f]), cimag(want[i][f]), has_sign))
        EXPECT(100 * f + 10 * x + y, -1);
    }
  return failures;
}
