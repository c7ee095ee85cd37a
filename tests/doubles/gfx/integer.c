/* Implements the vector unit's integer arithmetic, from the table in integer.def. */
#include "vector.h"

#define UNSIGNED_16(x) LESSER(x, UINT16_MAX)
#define SIGNED_16(x) BOUNDED(x, INT16_MIN, INT16_MAX)

static int64_t signed_24(uint32_t x) { return signed_bits(x, 0, 24); }

/* `flag` becomes the 65th bit. */
static int64_t signed_sum(int64_t a, int64_t b, uint32_t *flag) {
  int64_t sum;
  bool overflows = __builtin_add_overflow(a, b, &sum);
  *flag = (sum < 0) != overflows;
  return sum;
}

static uint32_t dot(uint32_t a, uint32_t b, unsigned width, bool is_signed) {
  uint32_t sum = 0;
  for (unsigned at = 0; at < 32; at += width)
    sum += is_signed ? (uint32_t)(signed_bits(a, at, width) * signed_bits(b, at, width))
                     : bits(a, at, width) * bits(b, at, width);
  return sum;
}

static uint32_t distance(uint32_t a, uint32_t b, unsigned width) {
  uint32_t sum = 0;
  for (unsigned at = 0; at < 32; at += width) {
    uint32_t x = bits(a, at, width), y = bits(b, at, width);
    sum += x > y ? x - y : y - x;
  }
  return sum;
}

/* Selectors 0 to 7 pick a byte, 8 to 11 spread the sign of a word, 12 is zeros, the rest ones. */
static uint32_t permute(uint64_t bytes, uint32_t selectors) {
  uint32_t result = 0;
  for (unsigned at = 0; at < 32; at += 8) {
    unsigned selector = bits(selectors, at, 8);
    uint32_t byte = selector < 8    ? bits(bytes, selector * 8, 8)
                    : selector < 12 ? bits(bytes, (selector - 8) * 16 + 15, 1) * 255
                                    : (selector > 12) * 255u;
    result |= byte << at;
  }
  return result;
}

#define X(...) DEFINE_OPERATION(__VA_ARGS__)
#include "integer.def"

const struct operation gfx_integer_operations[] = {
#define X(...) LIST_OPERATION(__VA_ARGS__)
#include "integer.def"
    {0}};
