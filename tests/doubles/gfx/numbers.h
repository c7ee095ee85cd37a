/* Converts between bit patterns and numbers, and defines the integer functions that scalar and
 * vector operations share. */
#pragma once
#include <math.h>
#include <stdint.h>
#include <string.h>

#define REINTERPRET(name, to, from)      \
  static inline to name(from value) {    \
    to result;                           \
    memcpy(&result, &value, sizeof(to)); \
    return result;                       \
  }
REINTERPRET(as_float, float, uint32_t)
REINTERPRET(as_double, double, uint64_t)
REINTERPRET(float_bits, uint32_t, float)
REINTERPRET(double_bits, uint64_t, double)

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define BOUNDED(x, low, high) LESSER(GREATER(x, low), high)

/* half.c. The first reads the low 16 bits; the second rounds to the nearest. */
double gfx_from_half(uint32_t half);
uint32_t gfx_to_half(double value);

/* These prefer a number to a NaN, and put -0 below +0. */
static inline double minimum(double a, double b) {
  return isnan(b) || a < b || (a == b && signbit(a)) ? a : b;
}

static inline double maximum(double a, double b) {
  return isnan(b) || a > b || (a == b && signbit(b)) ? a : b;
}

static inline uint64_t reversed(uint64_t x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
  return __builtin_bswap64(x);
}

/* Both return -1 for zero. */
static inline int trailing_zeros(uint64_t x) { return x ? __builtin_ctzll(x) : -1; }
static inline int leading_zeros(uint64_t x, int width) {
  return x ? __builtin_clzll(x) - (64 - width) : -1;
}

static inline uint64_t field(uint64_t x, unsigned first, unsigned count) {
  return count < 64 ? x >> first & ((1ull << count) - 1) : x >> first;
}

static inline int64_t signed_field(int64_t x, unsigned first, unsigned count) {
  if (count == 0 || count >= 64)
    return count ? x >> first : 0;
  return (int64_t)((uint64_t)(x >> first) << (64 - count)) >> (64 - count);
}

/* The C type in which an operation sees each type of operand. */
typedef uint16_t value_U16;
typedef int16_t value_I16;
typedef double value_F16;
typedef uint32_t value_U32, value_NONE;
typedef int32_t value_I32;
typedef float value_F32;
typedef uint64_t value_U64;
typedef int64_t value_I64;
typedef double value_F64;
