/* The types and constants that the kernels of language.c share with the tests. */
#pragma once
#include <stdint.h>

/* What one item sees along each axis. */
struct view {
  uint64_t local_id[3], group_size[3], group_id[3], group_count[3], global_id[3], global_size[3];
};

struct colour {
  uint8_t red, green, blue;
};

typedef struct {
  char tag;
  double weight;
  int16_t steps[5];
} record;

enum season { SPRING, AUTUMN = -7 };

/* X(name, type) */
#define ATOMIC_TYPES(X) \
  X(i32, int32_t)       \
  X(u32, uint32_t) X(i64, int64_t) X(u64, uint64_t) X(ll, long long) X(f32, float) X(f64, double)

/* The cells that the atomic kernels work on, and what every item does to each. */
enum {
  CELL_SUM,     /* adds its number */
  CELL_MIN,     /* offers its number less 5 */
  CELL_MAX,     /* likewise */
  CELL_SWAPPED, /* exchanges its number for what was there... */
  CELL_TAKEN,   /* ...and adds that here */
  CELL_COUNTED, /* adds 2 by compare-exchange */
  CELL_STORED,  /* stores 9 */
  CELLS
};
