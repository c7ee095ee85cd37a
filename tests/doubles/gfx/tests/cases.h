/* Defines functions of three 64-bit words that must return the same on the host as on the GPU. */
#pragma once
#include <stdint.h>

typedef int8_t i8;
typedef uint8_t u8;
typedef int16_t i16;
typedef uint16_t u16;
typedef int32_t i32;
typedef uint32_t u32;
typedef int64_t i64;
typedef uint64_t u64;
typedef float f32;
typedef double f64;
typedef u8 u8x4 __attribute__((vector_size(4)));
typedef i16 i16x2 __attribute__((vector_size(4)));
typedef u16 u16x2 __attribute__((vector_size(4)));
typedef f32 f32x2 __attribute__((vector_size(8)));
#ifdef __FLT16_MAX__
typedef _Float16 f16;
typedef f16 f16x2 __attribute__((vector_size(4)));
#endif

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CALLED static __attribute__((noinline))

CALLED u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
CALLED u32 doubled(u32 x) { return x * 2; }
CALLED u32 inverted(u32 x) { return ~x; }
static u32 (*const volatile functions[])(u32) = {doubled, inverted};

static inline u32 collatz(u32 n) {
  u32 steps = 0;
  for (; n > 1; steps++)
    n = n % 2 ? 3 * n + 1 : n / 2;
  return steps;
}

static inline u32 choose(u32 which, u32 x) {
  switch (which % 7) {
  case 0:
    return x + 40000;
  case 1:
    return x * 12345;
  case 2:
    return x > 1000;
  case 4:
    return (i32)x < -1000;
  default:
    return 0xdead;
  }
}

struct __attribute__((packed)) record {
  i8 byte;
  u64 wide;
  i16 half;
  u32 words[9];
};

CALLED struct record altered(struct record record, u32 *where) {
  record.words[*where % 9] += (u32)(record.byte + record.half);
  *where += (u32)(record.wide >> 20);
  return record;
}

static inline u64 by_value(u64 a, u32 b) {
  struct record record = {(i8)a, a, (i16)(a >> 8), {1, 2, b, 4, 5, 6, 7, 8, 9}};
  record = altered(record, &b);
  u64 sum = record.wide + b;
  for (int i = 0; i < 9; i++)
    sum = sum * 3 + record.words[i];
  return sum;
}

static inline u32 private_array(u32 a, u32 b) {
  u16 table[150];
  for (u32 i = 0; i < 150; i++)
    table[i] = (u16)(a * i);
  table[b % 150] = 7;
  return table[a % 150] + table[b / 2 % 150];
}

/* Small enough to live in registers, which are then indexed. */
static inline u32 register_array(u32 a, u32 b, u32 c) {
  u32 __attribute__((vector_size(64))) table = {a, b, c, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, a, b};
  table[a % 16] = c;
  return table[b % 16];
}

static inline u32 variable_array(u32 a, u32 b) {
  volatile u32 table[a % 8 + 1];
  for (u32 i = 0; i <= a % 8; i++)
    table[i] = b + i;
  return table[b % (a % 8 + 1)];
}

/* CASE(name, result, operands, expression of a, b and c) */
#define CASE(name, R, T, ...)                                  \
  static inline u64 compute_##name(const u64 *words) {         \
    union {                                                    \
      u64 word;                                                \
      T operand;                                               \
      R result;                                                \
    } x = {words[0]}, y = {words[1]}, z = {words[2]}, r = {0}; \
    T a = x.operand, b = y.operand, c = z.operand;             \
    (void)a, (void)b, (void)c;                                 \
    r.result = (R)(__VA_ARGS__);                               \
    return r.word & UINT64_MAX >> (64 - 8 * sizeof(R));        \
  }
#define INTEGER_CASE CASE
#include "cases.def"
