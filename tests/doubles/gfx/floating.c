/* Implements the vector unit's floating-point arithmetic, from the table in floating.def. */
#include <fenv.h>
#include <float.h>

#include "vector.h"

static int64_t saturated(double x, double low, double high) {
  return isnan(x) ? 0 : (int64_t)BOUNDED(x, low, high);
}

/* The bit of v_cmp_class's mask that stands for `x`. */
static unsigned class_of(double x, double smallest_normal, bool is_quiet) {
  if (isnan(x))
    return is_quiet;
  unsigned size = isinf(x) ? 3 : fabs(x) >= smallest_normal ? 2 : x != 0;
  return signbit(x) ? 5 - size : 6 + size;
}

static int exponent_of(double x) { return isfinite(x) && x != 0 ? ilogb(x) + 1 : 0; }
static double mantissa_of(double x) { return ldexp(x, -exponent_of(x)); }
static double radians(double turns) { return (turns - rint(turns)) * (2 * M_PI); }

/* `step` is the gap below 1 in the result's type. */
static double fraction_of(double x, double step) {
  double fraction = x - floor(x);
  return fraction > 1 - step ? 1 - step : fraction;
}

static double median(double a, double b, double c) {
  if (isnan(a) || isnan(b) || isnan(c))
    return minimum(minimum(a, b), c);
  return maximum(minimum(a, b), minimum(maximum(a, b), c));
}

static uint32_t truncated_half(double x) {
  uint32_t half = gfx_to_half(x);
  return half - (fabs(gfx_from_half(half)) > fabs(x));
}

static double dot_of_halves(uint32_t a, uint32_t b) {
  return gfx_from_half(a) * gfx_from_half(b) + gfx_from_half(a >> 16) * gfx_from_half(b >> 16);
}

/* Division is a sequence: scale both operands away from the ends of the range, refine a reciprocal,
 * undo the scaling in the last step, and then fix up the special cases. */
static const struct format {
  double smallest, scale;
  int digits, large_gap, small_gap;
} singles = {FLT_MIN, 0x1p64, 23, 96, -150}, doubles = {DBL_MIN, 0x1p128, 53, 768, -1075};

/* Returns the exponent as it is stored, which is 0 for a denormal. */
static int biased_exponent(const struct format *format, double x) {
  return (int)(format == &singles ? bits(float_bits((float)x), 23, 8)
                                  : bits(double_bits(x), 52, 11));
}

/* `x` is the numerator or the denominator. `flag` is set if only one of the two gets scaled. */
static double scale_for_division(const struct format *format, double x, double denominator,
                                 double numerator, uint32_t *flag) {
  if (numerator == 0 || denominator == 0)
    return NAN;
  int top = biased_exponent(format, numerator), bottom = biased_exponent(format, denominator);
  if (top - bottom >= format->large_gap) {
    *flag = 1;
    return x == denominator ? x * format->scale : x;
  }
  if (bottom == 0)
    return x * format->scale;
  bool has_tiny_reciprocal = fabs(denominator) > 1 / format->smallest;
  *flag =
      top < bottom - format->large_gap && fabs(numerator) / format->smallest < fabs(denominator);
  if (has_tiny_reciprocal)
    return !*flag || x == denominator ? x / format->scale : x;
  if (*flag)
    return x == numerator ? x * format->scale : x;
  return top <= format->digits ? x * format->scale : x;
}

/* Rounds to odd: of the two values next to an inexact result, the odd one can be rounded again
 * without a double-rounding error. */
static long double fma_rounded_to_odd(double a, double b, double c) {
  volatile long double factor = a, below, above;
  fesetround(FE_DOWNWARD);
  below = fmal(factor, b, c);
  fesetround(FE_UPWARD);
  above = fmal(factor, b, c);
  fesetround(FE_TONEAREST);
  int exponent;
  return fmodl(ldexpl(frexpl(below, &exponent), LDBL_MANT_DIG), 2) != 0 ? below : above;
}

/* Hardware rounds only once, after scaling, which matters if the result is denormal. */
static long double unscaled_fma(const struct format *format, double a, double b, double quotient) {
  long double sum = fma_rounded_to_odd(a, b, quotient);
  return fabs(quotient) >= 1 ? sum * format->scale : sum / format->scale;
}

static double fix_quotient(const struct format *format, double quotient, double denominator,
                           double numerator) {
  if (!isfinite(numerator) || !isfinite(denominator) || numerator == 0 || denominator == 0)
    return numerator / denominator;
  int gap = biased_exponent(format, numerator) - biased_exponent(format, denominator);
  double size = gap < format->small_gap ? 0 : isfinite(quotient) ? fabs(quotient) : INFINITY;
  return !signbit(numerator) == !signbit(denominator) ? size : -size;
}

/* The `segment`th 53 bits of 2/pi, among those that matter for reducing `x`. */
static double two_over_pi(double x, unsigned segment) {
  static const uint64_t digits[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
      0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  int exponent = biased_exponent(&doubles, x);
  unsigned first = segment * 53 + (unsigned)GREATER(exponent - 1077, 0);
  uint64_t chosen = 0;
  for (unsigned at = first; at < first + 53; at++)
    chosen = chosen << 1 | (at < sizeof digits * 8 && bits(digits[at / 64], 63 - at % 64, 1));
  return ldexp((double)chosen, (exponent >= 1968 ? 128 : 0) - 53 - (int)first);
}

#define X(...) DEFINE_OPERATION(__VA_ARGS__)
#include "floating.def"

const struct operation gfx_floating_operations[] = {
#define X(...) LIST_OPERATION(__VA_ARGS__)
#include "floating.def"
    {0}};
