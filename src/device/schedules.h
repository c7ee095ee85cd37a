/* Defines the numbers with which clang tells a GPU's runtime a loop's schedule, and the bits that
 * Lighter's passes add to them. */
#pragma once
#include <stdint.h>

enum {
  LT_KIND_CHUNKS = 33,
  LT_KIND_BLOCKS = 34,
  LT_KIND_DYNAMIC = 35,
  LT_KIND_GUIDED = 36,
  LT_KIND_RUNTIME = 37,
  LT_KIND_AUTO = 38,
  LT_KIND_SIMD_CHUNKS = 45,
  LT_KIND_SIMD_GUIDED = 46,
  LT_KIND_SIMD_RUNTIME = 47,
  LT_KIND_ORDERED = 32, /* added to one of the first six in an ordered loop */
  LT_KIND_TEAM_CHUNKS = 91,
  LT_KIND_TEAM_BLOCKS = 92,
};

enum {
  LT_KIND_SATURATES = 1 << 27,  /* adding the stride cannot overflow the loop's counter */
  LT_KIND_IS_DEFAULT = 1 << 28, /* the loop has no `dist_schedule` */
  LT_KIND_MODIFIERS = 3 << 29,  /* clang's own */
};

static inline int32_t lt_loop_kind(int32_t kind) {
  return kind & ~(LT_KIND_SATURATES | LT_KIND_IS_DEFAULT | LT_KIND_MODIFIERS);
}
