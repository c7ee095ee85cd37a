// Maths that reaches a GPU's back end as intrinsics gives what the host's libm gives.
// flags: -lm -fno-math-errno -D_GNU_SOURCE
#include <math.h>
#include <stdio.h>

enum { INPUTS = 4, MOST = 128 };
typedef float floats __attribute__((vector_size(16)));
typedef double doubles __attribute__((vector_size(16)));

#define UNARY(name) (*out++ = __builtin_##name(x), *out++ = __builtin_##name##f((float)x))
#define BINARY(name, a, b) \
  (*out++ = __builtin_##name(a, b), *out++ = __builtin_##name##f((float)(a), b))

static void evaluate(double x, int n, double *out) {
  UNARY(sin), UNARY(cos), UNARY(tan), UNARY(asin), UNARY(acos), UNARY(atan), UNARY(sinh);
  UNARY(cosh), UNARY(tanh), UNARY(exp), UNARY(exp2), UNARY(exp10), UNARY(log), UNARY(log2);
  UNARY(log10), UNARY(erf), UNARY(cbrt), UNARY(log1p), UNARY(logb), UNARY(ilogb);
  BINARY(pow, x, 1.75F), BINARY(atan2, x, 0.5F), BINARY(powi, -x, n), BINARY(powi, x, -5);
  BINARY(ldexp, x, n), BINARY(fmod, x * 1e18, 7), BINARY(hypot, x, 2), BINARY(fdim, x, 0.5F);
  double whole, sine, cosine;
  int exponent;
  __builtin_sincos(x, &sine, &cosine);
  *out++ = sine, *out++ = cosine;
  *out++ = __builtin_modf(-10 * x, &whole), *out++ = whole;
  *out++ = __builtin_modf(x * INFINITY, &whole);
  *out++ = __builtin_frexp(x * 1e-310, &exponent), *out++ = exponent;
  *out++ = (double)__builtin_lround(x * 10), *out++ = (double)__builtin_llrintf((float)x * 10);
  *out++ = (double)__builtin_llround(x * -1e15);
  floats four = __builtin_elementwise_exp((floats){(float)x, 1, 2, (float)-x});
  doubles two = __builtin_elementwise_pow((doubles){x, 3}, (doubles){0.3, x});
  *out++ = four[0], *out++ = four[3], *out++ = two[0], *out++ = two[1];
#ifdef __NVPTX__ /* the simulator has no half precision, so there it only has to build */
  if (n > 0) {
    *out = 1;
    return;
  }
#endif
  *out = __builtin_elementwise_log((_Float16)x) == (_Float16)logf((_Float16)x);
}

int main(void) {
  double inputs[INPUTS] = {0.25, 0.45, 0.75, 0.95}, got[INPUTS][MOST] = {0};
#pragma omp target teams distribute parallel for map(to : inputs) map(got)
  for (int i = 0; i < INPUTS; i++)
    evaluate(inputs[i], i + 2, got[i]);
  int wrong = 0;
  for (int i = 0; i < INPUTS; i++) {
    double want[MOST] = {0};
    evaluate(inputs[i], i + 2, want);
    for (int k = 0; k < MOST; k++) {
      double tolerance = (float)want[k] == want[k] ? 1e-6 : 1e-14;
      if (!(fabs(got[i][k] - want[k]) <= tolerance * fabs(want[k])))
        wrong = printf("result %d of %g is %.17g, not %.17g\n", k, inputs[i], got[i][k], want[k]);
    }
  }
  return wrong != 0;
}
