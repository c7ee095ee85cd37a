// Arithmetic on long double and __float128 gives the host's bits. clang refuses it for NVIDIA.
// on: gfx90a
// flags: -lm
#include <float.h>
#include <math.h>

#include "../parts/expect.h"

enum { INPUTS = 12, RESULTS = 14 };

__attribute__((noinline)) static void evaluate(long double x, long double y, long double *out) {
  *out++ = x + y, *out++ = x - y, *out++ = x * y, *out++ = x / y, *out++ = -x * 3 + y;
  *out++ = (x < y) + 2 * (x >= y) + 4 * (x == y) + 8 * (x != y);
  *out++ = (double)(x / y), *out++ = (float)(x * y);
  *out++ = __builtin_fabsl(x) < 1e18L ? (long)x - 5 : 0;
  *out++ = __builtin_copysignl(sqrtl(x), y);
  __float128 third = (__float128)x / 3;
  *out++ = (long double)(third * y), *out++ = (long double)(third * 3 - x);
  *out++ = (long double)(third + y - (long double)(third + y));
  *out = (double)logl(x);
}

int main(void) {
  static long double got[INPUTS][INPUTS][RESULTS];
  const long double inputs[INPUTS] = {0,         -0.0L,     1,        1 + LDBL_EPSILON,
                                      -1.0L / 3, 7e17L / 9, LDBL_MAX, LDBL_MIN,
                                      NAN,       -INFINITY, 3e-310L,  LDBL_MIN / 7};
#pragma omp target teams distribute parallel for collapse(2) map(to : inputs) map(from : got)
  for (int i = 0; i < INPUTS; i++)
    for (int j = 0; j < INPUTS; j++)
      evaluate(inputs[i], inputs[j], got[i][j]);
  for (int i = 0; i < INPUTS; i++)
    for (int j = 0; j < INPUTS; j++) {
      long double want[RESULTS];
      evaluate(inputs[i], inputs[j], want);
      for (int k = 0; k < RESULTS; k++) {
        long double result = got[i][j][k];
        if (__builtin_isnan(want[k])
                ? __builtin_isnan(result)
                : result == want[k] && !__builtin_signbit(result) == !__builtin_signbit(want[k]))
          continue;
        printf("result %d of %La and %La is %La, not %La\n", k, inputs[i], inputs[j], result,
               want[k]);
        failures = 1;
      }
    }
  return failures;
}
