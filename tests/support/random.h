/* Generates pseudo-random numbers that are the same on every run. */
#pragma once
#include <stdint.h>

/* Returns a number below `bound`. */
static inline uint32_t test_random(uint64_t *seed, uint32_t bound) {
  *seed = *seed * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(*seed >> 33) % bound;
}
