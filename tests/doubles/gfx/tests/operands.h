/* Generates random operands, many of them edge cases. */
#pragma once
#include "support/random.h"

/* How a type's name lays out its elements. `fraction` is 0 for an integer. */
struct layout {
  unsigned width, fraction;
};

static inline struct layout layout_of(const char *type) {
  unsigned width = type[1] == '8' ? 8 : type[1] == '1' ? 16 : type[1] == '3' ? 32 : 64;
  return (struct layout){width, type[0] != 'f' ? 0 : width == 16 ? 10 : width == 32 ? 23 : 52};
}

static inline uint64_t ones(unsigned count) {
  return count < 64 ? (1ull << count) - 1 : UINT64_MAX;
}

/* Returns random bits, biased towards the ends of the range and towards values near 0 or 1. */
static inline uint64_t random_bits(uint64_t *seed, unsigned count) {
  uint64_t any = 0;
  for (int i = 0; i < 4; i++)
    any = any << 16 | test_random(seed, 1 << 16);
  const uint64_t choices[] = {any,
                              any,
                              any,
                              any >> test_random(seed, 64) >> (64 - count),
                              0,
                              any % 5 - 2,
                              ones(count - 1) + any % 5 - 2};
  return choices[test_random(seed, sizeof choices / sizeof *choices)] & ones(count);
}

static inline uint64_t random_operand(uint64_t *seed, struct layout layout) {
  uint64_t word = 0;
  for (unsigned at = 0; at < 64; at += layout.width) {
    uint64_t element = random_bits(seed, layout.width);
    if (layout.fraction) {
      unsigned exponent_width = (layout.width - layout.fraction - 1) % 64;
      uint64_t exponent = test_random(seed, 3) ? random_bits(seed, exponent_width)
                                               : ones(exponent_width - 1) + test_random(seed, 64);
      element =
          ((uint64_t)test_random(seed, 2) << exponent_width | (exponent & ones(exponent_width)))
              << layout.fraction |
          random_bits(seed, layout.fraction);
    }
    word |= element << at;
  }
  return word;
}
