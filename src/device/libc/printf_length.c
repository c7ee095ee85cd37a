/* Counts the characters that printf prints, without making them. */
#include <gpuintrin.h>

#include "device/gpu.h"
#include "device/libc/printf_length.h"
#include "device/protocol.h"

struct options {
  int width, precision; /* the precision is negative if there is none */
  bool has_sign, is_alternate;
};

static int count_digits(uint64_t value, unsigned base) {
  int count = 0;
  for (; value; value /= base)
    count++;
  return count;
}

static int integer_length(uint64_t bits, struct lt_gpu_conversion conversion,
                          struct options options) {
  char letter = conversion.letter;
  bool is_signed = letter == 'd' || letter == 'i';
  long halvings = conversion.end - conversion.modifier - 1; /* one for each `h` */
  int unused = conversion.is_wide ? 0 : halvings == 2 ? 56 : halvings == 1 ? 48 : 32;
  bits <<= unused;
  bool is_negative = is_signed && (int64_t)bits < 0;
  uint64_t size = (is_negative ? -bits : bits) >> unused;
  unsigned base = letter == 'o' ? 8 : is_signed || letter == 'u' ? 10 : 16;
  int digits = count_digits(size, base) + (options.is_alternate && base == 8);
  return LT_MAX(digits, options.precision < 0 ? 1 : options.precision) +
         (is_negative || (is_signed && options.has_sign)) +
         (options.is_alternate && base == 16 && size ? 2 : 0);
}

/* A positive double, exactly: an integer in base 10^9, lowest word first, times 10^-scale. */
enum { WORD = 1000000000, WORD_DIGITS = 9 };
struct decimal {
  uint32_t words[87];
  int count, scale, digits;
};

static void to_decimal(uint64_t mantissa, int power, struct decimal *out) {
  out->count = 0;
  for (; mantissa; mantissa /= WORD)
    out->words[out->count++] = (uint32_t)(mantissa % WORD);
  out->scale = LT_MAX(-power, 0);
  for (int left = LT_MAX(power, -power); left > 0; left--) {
    uint64_t carry = 0;
    for (int i = 0; i < out->count; i++, carry /= WORD) {
      carry += (uint64_t)out->words[i] * (power < 0 ? 5 : 2);
      out->words[i] = (uint32_t)(carry % WORD);
    }
    if (carry)
      out->words[out->count++] = (uint32_t)carry;
  }
  out->digits = (out->count - 1) * WORD_DIGITS + count_digits(out->words[out->count - 1], 10);
}

/* `place` counts from the first digit, and may lie beyond the last. */
static unsigned digit_at(const struct decimal *number, int place) {
  int below = number->digits - 1 - place;
  uint32_t word = below < 0 ? 0 : number->words[below / WORD_DIGITS];
  for (int i = 0; i < below % WORD_DIGITS; i++)
    word /= 10;
  return word % 10;
}

struct rounded {
  int exponent, digits; /* of the first digit; how many there are without trailing zeros */
};

/* Rounds to `kept` digits, at least one, with ties to even. */
static struct rounded round_decimal(const struct decimal *number, int kept) {
  kept = LT_MIN(kept, number->digits);
  bool breaks_tie = digit_at(number, kept - 1) % 2;
  for (int place = kept + 1; place < number->digits; place++)
    breaks_tie |= digit_at(number, place) != 0;
  unsigned dropped = digit_at(number, kept) + breaks_tie > 5 ? 9 : 0;
  while (kept && digit_at(number, kept - 1) == dropped)
    kept--;
  return (struct rounded){number->digits - 1 - number->scale + !kept, LT_MAX(kept, 1)};
}

static int fraction_length(int digits, struct options options) {
  return digits > 0 ? 1 + digits : options.is_alternate;
}

static int exponent_length(int exponent, int fewest_digits) {
  int digits = count_digits((uint64_t)LT_MAX(exponent, -exponent), 10);
  return 2 + LT_MAX(digits, fewest_digits);
}

static int decimal_length(uint64_t mantissa, int power, char style, struct options options) {
  int precision = options.precision < 0 ? 6 : LT_MAX(options.precision, style == 'g');
  struct rounded rounded = {0, 1};
  if (mantissa) {
    struct decimal number;
    to_decimal(mantissa, power, &number);
    int whole = number.digits - number.scale;
    if (style != 'f' || whole > 0)
      rounded = round_decimal(&number, precision + (style == 'f' ? whole : style == 'e'));
  }
  if (style == 'g') {
    style = rounded.exponent >= -4 && rounded.exponent < precision ? 'f' : 'e';
    precision = (options.is_alternate ? precision : rounded.digits) - 1 -
                (style == 'f' ? rounded.exponent : 0);
  }
  return 1 + fraction_length(precision, options) +
         (style == 'f' ? LT_MAX(rounded.exponent, 0) : exponent_length(rounded.exponent, 2));
}

static int real_length(double value, char style, struct options options) {
  enum { FRACTION_BITS = 52, BIAS = 1023, NOT_FINITE = 0x7ff };
  uint64_t bits = __builtin_bit_cast(uint64_t, value), one = (uint64_t)1 << FRACTION_BITS;
  int sign = bits >> 63 || options.has_sign, biased = (int)(bits >> FRACTION_BITS & NOT_FINITE);
  int exponent = LT_MAX(biased, 1) - BIAS;
  uint64_t mantissa = (bits & (one - 1)) | (biased ? one : 0);
  if (biased == NOT_FINITE)
    return sign + 3;
  if (style != 'a')
    return sign + decimal_length(mantissa, exponent - FRACTION_BITS, style, options);
  int digits = options.precision < 0 ? (FRACTION_BITS + 3 - __builtin_ctzll(mantissa | one)) / 4
                                     : options.precision;
  return sign + 3 + fraction_length(digits, options) + exponent_length(mantissa ? exponent : 0, 1);
}

static int string_length(const char *text, int precision) {
  int length = 0;
  for (text = text ? text : "(null)"; length != precision && text[length];)
    length++;
  return length;
}

static struct options read_options(const char *at, const char *end, va_list *values) {
  struct options options = {.precision = -1};
  for (int *number = &options.width; at < end; at++) {
    options.has_sign |= *at == '+' || *at == ' ';
    options.is_alternate |= *at == '#';
    if (*at == '.')
      *(number = &options.precision) = 0;
    else if (*at == '*')
      *number = va_arg(*values, int);
    else if (*at >= '0' && *at <= '9')
      *number = *number * 10 + (*at - '0');
  }
  options.width = LT_MAX(options.width, -options.width);
  return options;
}

static int value_length(struct lt_gpu_conversion conversion, struct options options,
                        va_list *values) {
  if (conversion.letter == 's')
    return string_length(va_arg(*values, const char *), options.precision);
  if (lt_gpu_is_among(conversion.letter, LT_GPU_REAL_LETTERS))
    return real_length(va_arg(*values, double), (char)(conversion.letter | ('a' - 'A')), options);
  conversion.is_wide |= conversion.letter == 'p';
  uint64_t bits = conversion.is_wide ? va_arg(*values, uint64_t) : va_arg(*values, unsigned);
  if (conversion.letter != 'p')
    return conversion.letter == 'c' ? 1 : integer_length(bits, conversion, options);
  options.is_alternate = true;
  return bits ? options.has_sign + integer_length(bits, conversion, options)
              : string_length("(nil)", -1);
}

LT_NOINLINE int __lighter_printf_length(const char *format, va_list list) {
  va_list values;
  va_copy(values, list);
  int total = 0;
  for (const char *at = format; *at;) {
    if (*at != '%') {
      at++, total++;
      continue;
    }
    struct lt_gpu_conversion conversion = lt_gpu_read_conversion(at);
    struct options options = read_options(at, conversion.modifier, &values);
    int length = conversion.letter == '%' ? 1 : value_length(conversion, options, &values);
    total += conversion.letter == '%' ? 1 : LT_MAX(length, options.width);
    at = conversion.end;
  }
  va_end(values);
  return total;
}
