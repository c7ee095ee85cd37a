/* Converts to and from half precision, for compilers that have no such type. */
#include "numbers.h"

double gfx_from_half(uint32_t half) {
  uint64_t exponent = half >> 10 & 31, fraction = half & 1023;
  double size = exponent == 0    ? (double)fraction * 0x1p-24
                : exponent == 31 ? as_double(0x7ffull << 52 | fraction << 42)
                                 : as_double((exponent + 1008) << 52 | fraction << 42);
  return half & 0x8000 ? -size : size;
}

uint32_t gfx_to_half(double value) {
  uint32_t sign = signbit(value) ? 0x8000 : 0;
  double size = fabs(value);
  if (isnan(value))
    return sign | 0x7e00 | (uint32_t)field(double_bits(value), 42, 10);
  if (size >= 65520)
    return sign | 0x7c00;
  /* A fraction that rounds up to the next power of two carries into the exponent. */
  int exponent = size < 0x1p-14 ? -14 : ilogb(size);
  return sign | (((uint32_t)(exponent + 14) << 10) + (uint32_t)rint(ldexp(size, 10 - exponent)));
}
