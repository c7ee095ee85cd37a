/* Declares what loops.c and dispatch.c share. The compiler normalises every loop, so that its
 * iterations count up from 0 in steps of 1. */
#pragma once
#include "device/openmp/team.h"
#include "device/schedules.h"

/* Calls X(suffix, counter type, its signed type, its largest value) for each type of loop
 * counter. */
#define LT_EACH_COUNTER(X)             \
  X(4, int32_t, int32_t, INT32_MAX)    \
  X(4u, uint32_t, int32_t, UINT32_MAX) \
  X(8, int64_t, int64_t, INT64_MAX)    \
  X(8u, uint64_t, int64_t, UINT64_MAX)

/* A range of iterations, counted from the loop's first. */
struct lt_span {
  uint64_t first, count;
};

/* Divides a loop into `parts` spans whose sizes differ by at most one, and returns span `part`. */
LT_INLINE struct lt_span lt_even_share(uint64_t trips, uint32_t part, uint32_t parts) {
  uint64_t each = trips / parts, over = trips % parts;
  return (struct lt_span){each * part + LT_MIN(part, over), each + (part < over)};
}

/* Returns how many threads share a loop. A `doacross` loop runs on the first thread alone,
 * unless dispatch.c runs it as an ordered loop. */
LT_INLINE uint32_t lt_loop_threads(void) {
  return lt_state() & LT_IN_DOACROSS ? 1 : lt_num_threads();
}
