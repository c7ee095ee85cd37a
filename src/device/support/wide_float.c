/* Implements arithmetic on long double and __float128 in software, for GPUs. It rounds to nearest
 * as IEEE 754 specifies, so its results equal the host's, apart from the payloads of NaNs. */
#include <stdbool.h>

#include "device/support/formats.h"

typedef unsigned __int128 u128;
typedef unsigned _BitInt(256) u256;

#define ONE ((u128)1)

/* A finite number is fraction * 2^(exponent - 127), with the fraction's top bit set. The lowest bit
 * is a sticky bit: it is set if any bit that was shifted out was set, which is all that rounding
 * needs to know. */
struct number {
  enum { ZERO, FINITE, INFINITE, NOT_A_NUMBER } kind;
  bool is_negative;
  int exponent;
  u128 fraction;
};

static const struct number not_a_number = {NOT_A_NUMBER, false, 0, 0};

static struct number normalise(bool is_negative, int exponent, u128 fraction) {
  if (!fraction)
    return (struct number){ZERO, is_negative, 0, 0};
  int shift = __builtin_clzg(fraction);
  return (struct number){FINITE, is_negative, exponent - shift, fraction << shift};
}

static struct number from_int(int value) {
  return normalise(value < 0, 127, (u128)(value < 0 ? -value : value));
}

static u128 shift_right(u128 fraction, int shift) {
  return shift > 127 ? fraction != 0 : fraction >> shift | ((fraction & ((ONE << shift) - 1)) != 0);
}

struct layout {
  int fraction_bits; /* x87 stores the leading one, and the others do not */
  int sign_bit, top_exponent, bias;
};

static struct layout layout_of(enum lt_number_format format) {
  int exponent_bits = format == LT_FORMAT_HALF     ? 5
                      : format <= LT_FORMAT_FLOAT  ? 8
                      : format == LT_FORMAT_DOUBLE ? 11
                                                   : 15;
  int fraction_bits = (int)format - (format != LT_FORMAT_X87), top = (1 << exponent_bits) - 1;
  return (struct layout){fraction_bits, fraction_bits + exponent_bits, top, top / 2};
}

static struct number unpack(u128 bits, enum lt_number_format format) {
  if (format <= LT_FORMAT_SIGNED) {
    bool is_negative = format == LT_FORMAT_SIGNED && bits >> 127;
    return normalise(is_negative, 127, is_negative ? -bits : bits);
  }
  struct layout layout = layout_of(format);
  bool is_negative = bits >> layout.sign_bit & 1;
  int exponent = (int)(bits >> layout.fraction_bits) & layout.top_exponent;
  u128 leading = ONE << (format - 1), fraction = bits & (leading - 1);
  if (exponent == layout.top_exponent)
    return (struct number){fraction ? NOT_A_NUMBER : INFINITE, is_negative, 0, 0};
  return normalise(is_negative, (exponent ? exponent : 1) - layout.bias + 128 - (int)format,
                   exponent ? fraction | leading : fraction);
}

static u128 pack(struct number x, enum lt_number_format format) {
  if (format <= LT_FORMAT_SIGNED) {
    u128 whole = x.exponent < 0 || x.exponent > 127 ? 0 : x.fraction >> (127 - x.exponent);
    return x.is_negative ? -whole : whole;
  }
  struct layout layout = layout_of(format);
  u128 leading = ONE << (format - 1), fraction = 0;
  int exponent = x.kind == ZERO ? 0 : layout.top_exponent;
  if (x.kind == FINITE) {
    exponent = x.exponent + layout.bias;
    int subnormal_shift = exponent < 1 ? 1 - exponent : 0;
    fraction = shift_right(x.fraction, 126 - (int)format + subnormal_shift); /* two extra bits */
    fraction = (fraction + 1 + (fraction >> 2 & 1)) >> 2;
    exponent = subnormal_shift ? fraction >= leading : exponent + (fraction > 2 * leading - 1);
  }
  if (exponent >= layout.top_exponent) {
    exponent = layout.top_exponent;
    fraction = x.kind == NOT_A_NUMBER ? leading / 2 : 0;
  }
  return (u128)x.is_negative << layout.sign_bit | (u128)exponent << layout.fraction_bits |
         (fraction & (leading - 1)) | (format == LT_FORMAT_X87 && exponent ? leading : 0);
}

static bool is_smaller(struct number x, struct number y) {
  return x.kind != y.kind           ? x.kind < y.kind
         : x.exponent != y.exponent ? x.exponent < y.exponent
                                    : x.fraction < y.fraction;
}

static struct number add(struct number x, struct number y) {
  bool differ = x.is_negative != y.is_negative;
  struct number large = is_smaller(x, y) ? y : x, small = is_smaller(x, y) ? x : y;
  if (small.kind == INFINITE && differ)
    return not_a_number;
  if (large.kind > FINITE || (large.kind == FINITE && small.kind == ZERO))
    return large;
  u128 left = shift_right(large.fraction, 1);
  u128 right = shift_right(small.fraction, large.exponent - small.exponent + 1);
  return normalise(large.is_negative && !(differ && left == right), large.exponent + 1,
                   differ ? left - right : left + right);
}

static struct number multiply(struct number x, struct number y) {
  bool is_negative = x.is_negative != y.is_negative;
  if (x.kind > FINITE || y.kind > FINITE)
    return x.kind == ZERO || y.kind == ZERO
               ? not_a_number
               : (struct number){x.kind > y.kind ? x.kind : y.kind, is_negative, 0, 0};
  u256 product = (u256)x.fraction * y.fraction;
  return normalise(is_negative, x.exponent + y.exponent + 1,
                   (u128)(product >> 128) | ((u128)product != 0));
}

static struct number divide(struct number x, struct number y) {
  if (y.kind != FINITE || x.kind != FINITE) {
    y.kind = y.kind == ZERO ? INFINITE : y.kind == INFINITE ? ZERO : y.kind;
    return multiply(x, y);
  }
  u256 dividend = (u256)x.fraction << 127, quotient = dividend / y.fraction;
  return normalise(x.is_negative != y.is_negative, x.exponent - y.exponent,
                   (u128)quotient | (quotient * y.fraction != dividend));
}

u128 __lighter_wide_convert(u128 x, enum lt_number_format from, enum lt_number_format to) {
  return pack(unpack(x, from), to);
}

u128 __lighter_wide_add(u128 x, u128 y, enum lt_number_format format) {
  return pack(add(unpack(x, format), unpack(y, format)), format);
}

u128 __lighter_wide_multiply(u128 x, u128 y, enum lt_number_format format) {
  return pack(multiply(unpack(x, format), unpack(y, format)), format);
}

u128 __lighter_wide_divide(u128 x, u128 y, enum lt_number_format format) {
  return pack(divide(unpack(x, format), unpack(y, format)), format);
}

/* Returns an enum lt_comparison. */
u128 __lighter_wide_compare(u128 x_bits, u128 y_bits, enum lt_number_format format) {
  struct number x = unpack(x_bits, format), y = unpack(y_bits, format);
  if (x.kind == NOT_A_NUMBER || y.kind == NOT_A_NUMBER)
    return LT_UNORDERED;
  if (x_bits == y_bits || (x.kind == ZERO && y.kind == ZERO))
    return LT_EQUAL;
  bool is_less = is_smaller(x, y) ? !y.is_negative : x.is_negative;
  return is_less ? LT_LESS : LT_GREATER;
}

u128 __lighter_wide_sqrt(u128 bits, enum lt_number_format format) {
  struct number x = unpack(bits, format);
  if (x.is_negative && x.kind != ZERO)
    return pack(not_a_number, format);
  if (x.kind != FINITE)
    return bits;
  u256 square = x.exponent & 1 ? (u256)x.fraction << 128 : (u256)x.fraction << 127;
  u128 root = 0;
#pragma nounroll
  for (u128 bit = ONE << 127; bit; bit >>= 1)
    if ((u256)(root | bit) * (root | bit) <= square)
      root |= bit;
  return pack(normalise(false, x.exponent >> 1, root | ((u256)root * root != square)), format);
}

/* With x = m * 2^n and m near 1, log(x) is n * log(2) + 2 * atanh((m - 1) / (m + 1)). The series
 * is summed to about 120 bits, so the last bit can differ from that of the host's libm. */
u128 __lighter_wide_log(u128 bits, enum lt_number_format format) {
  static const struct number log_of_2 = {FINITE, false, -1,
                                         (u128)0xb17217f7d1cf79ab << 64 | 0xc9e3b39803f2f6af};
  struct number m = unpack(bits, format);
  if (m.kind == ZERO)
    return pack((struct number){INFINITE, true, 0, 0}, format);
  if (m.is_negative)
    return pack(not_a_number, format);
  if (m.kind != FINITE)
    return bits;
  int n = m.exponent + (m.fraction >> 126 == 3);
  m.exponent -= n;
  struct number z = divide(add(m, from_int(-1)), add(m, from_int(1))), square = multiply(z, z);
  struct number term = multiply(z, from_int(2)), sum = from_int(0);
#pragma nounroll
  for (int odd = 1; term.kind == FINITE && term.exponent > z.exponent - 128; odd += 2) {
    sum = add(sum, divide(term, from_int(odd)));
    term = multiply(term, square);
  }
  return pack(add(multiply(from_int(n), log_of_2), sum), format);
}
