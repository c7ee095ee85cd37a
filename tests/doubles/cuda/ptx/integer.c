/* Implements integer, bit and predicate operations. Names that start with % are not PTX's; only the
 * decoder emits them. */
#include "code.h"

#include <string.h>

__extension__ typedef unsigned __int128 wide;

static inline uint64_t low_bits(uint64_t count) {
  return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

/* Maps values of either signedness onto unsigned ones in the same order. */
static inline uint64_t rank(uint64_t value, ptx_type type) {
  return (value & ptx_mask(type)) ^ ptx_sign(type);
}

static inline bool is_negative(uint64_t value, ptx_type type) { return value & ptx_sign(type); }

static inline uint64_t magnitude(uint64_t value, ptx_type type) {
  return is_negative(value, type) ? -ptx_extend(value, type) : value & ptx_mask(type);
}

static inline uint64_t multiply_high(uint64_t a, uint64_t b, ptx_type type) {
  if (type.bits < 64)
    return ptx_extend(a, type) * ptx_extend(b, type) >> type.bits;
  return (uint64_t)((wide)a * b >> 64) - (is_negative(a, type) ? b : 0) -
         (is_negative(b, type) ? a : 0);
}

static inline uint64_t multiply_24(uint64_t a, uint64_t b, ptx_type type) {
  type.bits = 24;
  return ptx_extend(a, type) * ptx_extend(b, type);
}

/* A GPU does not trap on a zero divisor. */
static inline uint64_t divide(uint64_t a, uint64_t b, ptx_type type) {
  uint64_t divisor = magnitude(b, type);
  if (!divisor)
    return UINT64_MAX;
  uint64_t quotient = magnitude(a, type) / divisor;
  return is_negative(a ^ b, type) ? -quotient : quotient;
}

static inline uint64_t shift_right(uint64_t value, uint32_t count, ptx_type type) {
  uint64_t fill = is_negative(value, type) ? UINT64_MAX : 0;
  return count >= 64 ? fill : ((ptx_extend(value, type) ^ fill) >> count) ^ fill;
}

static inline uint64_t join(uint64_t low, uint64_t high) { return high << 32 | (uint32_t)low; }
static inline uint32_t at_most_32(uint64_t count) {
  return (uint32_t)count > 32 ? 32 : (uint32_t)count;
}

static inline uint64_t bit_length(uint64_t value) {
  return value ? 64 - (uint64_t)__builtin_clzll(value) : 0;
}

static inline uint64_t top_bit(uint64_t value, ptx_type type) {
  return bit_length((is_negative(value, type) ? ~value : value) & ptx_mask(type)) - 1;
}

static inline uint64_t reverse(uint64_t value, ptx_type type) {
  uint64_t reversed = 0;
  for (unsigned bit = 0; bit < type.bits; bit++)
    reversed = reversed << 1 | (value >> bit & 1);
  return reversed;
}

static inline uint64_t extract(uint64_t value, uint8_t start, uint8_t length, ptx_type type) {
  ptx_type field = {type.kind, length < 64 ? length : 64};
  return length ? ptx_extend(shift_right(value, start, type), field) : 0;
}

static inline uint64_t insert(uint64_t field, uint64_t into, uint8_t start, uint8_t length) {
  if (start >= 64)
    return into;
  uint64_t mask = low_bits(length) << start;
  return (into & ~mask) | (field << start & mask);
}

static inline uint64_t permute(uint64_t bytes, uint64_t selectors) {
  uint64_t result = 0;
  for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
    uint64_t byte = bytes >> 8 * (selectors & 7) & 0xff;
    result |= (selectors & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

static inline uint64_t look_up(uint64_t a, uint64_t b, uint64_t c, uint64_t table) {
  uint64_t result = 0;
  for (unsigned i = 0; i < 8; i++)
    if (table >> i & 1)
      result |= (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c);
  return result;
}

static uint64_t at_least_zero(uint64_t s32) { return (int32_t)s32 < 0 ? 0 : s32; }

static inline uint64_t add_halves(uint64_t a, uint64_t b) {
  return (uint16_t)(a + b) | ((a >> 16) + (b >> 16)) << 16;
}

/* The lesser or the greater of each half. */
static inline uint64_t pick_halves(uint64_t a, uint64_t b, char kind, bool greater) {
  ptx_type half = {kind, 16};
  uint64_t low = (rank(a, half) > rank(b, half)) == greater ? a : b;
  uint64_t high = (rank(a >> 16, half) > rank(b >> 16, half)) == greater ? a : b;
  return (low & 0xffff) | (high & 0xffff0000);
}

/* X(function, name, inputs, result), in terms of the inputs a to d and the type t. */
#define OPERATIONS(X)                                                                           \
  X(mov, "mov", 1, a)                                                                           \
  X(add, "add", 2, a + b)                                                                       \
  X(sub, "sub", 2, a - b)                                                                       \
  X(neg, "neg", 1, -a)                                                                          \
  X(abs, "abs", 1, magnitude(a, t))                                                             \
  X(mul_lo, "mul.lo", 2, (a * b))                                                               \
  X(mul_hi, "mul.hi", 2, multiply_high(a, b, t))                                                \
  X(mul_wide, "mul.wide", 2, ptx_extend(a, t) * ptx_extend(b, t))                               \
  X(mad_lo, "mad.lo", 3, (a * b) + c)                                                           \
  X(mad_hi, "mad.hi", 3, multiply_high(a, b, t) + c)                                            \
  X(mad_wide, "mad.wide", 3, ptx_extend(a, t) * ptx_extend(b, t) + c)                           \
  X(mul24, "mul24.lo", 2, multiply_24(a, b, t))                                                 \
  X(mad24, "mad24.lo", 3, multiply_24(a, b, t) + c)                                             \
  X(div, "div", 2, divide(a, b, t))                                                             \
  X(rem, "rem", 2, a - divide(a, b, t) * b)                                                     \
  X(min, "min", 2, rank(a, t) < rank(b, t) ? a : b)                                             \
  X(max, "max", 2, rank(a, t) > rank(b, t) ? a : b)                                             \
  X(min_relu, "min.relu", 2, at_least_zero(rank(a, t) < rank(b, t) ? a : b))                    \
  X(max_relu, "max.relu", 2, at_least_zero(rank(a, t) > rank(b, t) ? a : b))                    \
  X(add_s16x2, "add.s16x2", 2, add_halves(a, b))                                                \
  X(add_u16x2, "add.u16x2", 2, add_halves(a, b))                                                \
  X(min_s16x2, "min.s16x2", 2, pick_halves(a, b, 's', false))                                   \
  X(min_u16x2, "min.u16x2", 2, pick_halves(a, b, 'u', false))                                   \
  X(max_s16x2, "max.s16x2", 2, pick_halves(a, b, 's', true))                                    \
  X(max_u16x2, "max.u16x2", 2, pick_halves(a, b, 'u', true))                                    \
  X(sad, "sad", 3, c + (rank(a, t) < rank(b, t) ? b - a : a - b))                               \
  X(selp, "selp", 3, c & 1 ? a : b)                                                             \
  X(both, "and", 2, (a & b))                                                                    \
  X(either, "or", 2, a | b)                                                                     \
  X(differ, "xor", 2, a ^ b)                                                                    \
  X(invert, "not", 1, ~a)                                                                       \
  X(cnot, "cnot", 1, !(a & ptx_mask(t)))                                                        \
  X(lop3, "lop3", 4, look_up(a, b, c, d))                                                       \
  X(shl, "shl", 2, (uint32_t)b >= 64 ? 0 : a << (uint32_t)b)                                    \
  X(shr, "shr", 2, shift_right(a, (uint32_t)b, t))                                              \
  X(shf_l_wrap, "shf.l.wrap", 3, join(a, b) << (c & 31) >> 32)                                  \
  X(shf_l_clamp, "shf.l.clamp", 3, join(a, b) << at_most_32(c) >> 32)                           \
  X(shf_r_wrap, "shf.r.wrap", 3, join(a, b) >> (c & 31))                                        \
  X(shf_r_clamp, "shf.r.clamp", 3, join(a, b) >> at_most_32(c))                                 \
  X(popc, "popc", 1, (uint64_t)__builtin_popcountll(a &ptx_mask(t)))                            \
  X(clz, "clz", 1, t.bits - bit_length(a & ptx_mask(t)))                                        \
  X(brev, "brev", 1, reverse(a, t))                                                             \
  X(bfind, "bfind", 1, top_bit(a, t))                                                           \
  X(bfind_shift, "bfind.shiftamt", 1, ~top_bit(a, t) ? t.bits - 1 - top_bit(a, t) : UINT64_MAX) \
  X(bfe, "bfe", 3, extract(a, (uint8_t)b, (uint8_t)c, t))                                       \
  X(bfi, "bfi", 4, insert(a, b, (uint8_t)c, (uint8_t)d))                                        \
  X(szext_wrap, "szext.wrap", 2, extract(a, 0, b & 31, t))                                      \
  X(szext_clamp, "szext.clamp", 2, extract(a, 0, (uint8_t)at_most_32(b), t))                    \
  X(prmt, "prmt", 3, permute(join(a, b), c))                                                    \
  X(eq, "setp.eq", 2, rank(a, t) == rank(b, t))                                                 \
  X(ne, "setp.ne", 2, rank(a, t) != rank(b, t))                                                 \
  X(lt, "setp.lt", 2, rank(a, t) < rank(b, t))                                                  \
  X(le, "setp.le", 2, rank(a, t) <= rank(b, t))                                                 \
  X(gt, "setp.gt", 2, rank(a, t) > rank(b, t))                                                  \
  X(ge, "setp.ge", 2, rank(a, t) >= rank(b, t))                                                 \
  X(lo, "setp.lo", 2, rank(a, t) < rank(b, t))                                                  \
  X(ls, "setp.ls", 2, rank(a, t) <= rank(b, t))                                                 \
  X(hi, "setp.hi", 2, rank(a, t) > rank(b, t))                                                  \
  X(hs, "setp.hs", 2, rank(a, t) >= rank(b, t))                                                 \
  X(resize, "%resize", 1, ptx_extend(ptx_extend(a, from), t))                                   \
  X(add3, "%add3", 3, a + b + (c & 1))                                                          \
  X(sub3, "%sub3", 3, a - b - (c & 1))                                                          \
  X(carry, "%carry", 3, (wide)(a & ptx_mask(t)) + (b & ptx_mask(t)) + (c & 1) > ptx_mask(t))    \
  X(borrow, "%borrow", 3, (a & ptx_mask(t)) < (wide)(b & ptx_mask(t)) + (c & 1))                \
  X(in_window, "%in_window", 2, (a ^ b) >> WINDOW_SHIFT == 0)                                   \
  X(clock, "%clock", 0, nanoseconds_now())

#define DEFINE(function, name, inputs, result)                                                 \
  static void compute_##function(const ptx_instruction *instruction, const ptx_lanes *lanes) { \
    const ptx_type t = instruction->type, from = instruction->source_type;                     \
    const ptx_lanes rows = *lanes;                                                             \
    for (size_t lane = rows.first; lane < rows.end; lane++) {                                  \
      const uint64_t a = rows.in[0][lane], b = rows.in[1][lane];                               \
      const uint64_t c = rows.in[2][lane], d = rows.in[3][lane];                               \
      (void)a, (void)b, (void)c, (void)d, (void)t, (void)from;                                 \
      rows.out[lane] = (result);                                                               \
    }                                                                                          \
  }
OPERATIONS(DEFINE)

const ptx_operation *ptx_integer_operation(const char *name) {
#define ROW(function, name, inputs, result) {(name), (inputs), compute_##function, NULL},
  static const ptx_operation operations[] = {OPERATIONS(ROW)};
  for (size_t i = 0; i < COUNT_OF(operations); i++)
    if (strcmp(operations[i].name, name) == 0)
      return &operations[i];
  return NULL;
}
