/* An ordered set of address ranges that do not overlap. The map points to the ranges and does not
 * own them. It is not thread-safe. */
#pragma once
#include "base/error.h"

/* The bytes from `begin` up to, but not including, `end`. Embed it in the object that it describes.
 * It must not change while it is in a map. */
struct lt_range {
  uintptr_t begin, end;
};

/* A map starts as zeros, and holds no memory while it is empty. */
struct lt_range_map {
  struct lt_range_node *root;
  size_t count;
};

struct lt_range_neighbours {
  struct lt_range *before, *after; /* null at either end */
};

/* Inserts a range that overlaps none in the map, and reports its neighbours. Fails only if memory
 * runs out, and then the map holds the same ranges as before. */
LT_API lt_status lt_range_map_insert_between(struct lt_range_map *map, struct lt_range *range,
                                             struct lt_range_neighbours *neighbours);

static inline lt_status lt_range_map_insert(struct lt_range_map *map, struct lt_range *range) {
  struct lt_range_neighbours unused;
  return lt_range_map_insert_between(map, range, &unused);
}

/* The range must be in the map. */
LT_API void lt_range_map_remove(struct lt_range_map *map, const struct lt_range *range);

/* Returns the last range that begins at or before `address`, or null. */
LT_API struct lt_range *lt_range_map_floor(const struct lt_range_map *map, uintptr_t address);

/* Returns the first range that ends after `address`, or null. */
LT_API struct lt_range *lt_range_map_from(const struct lt_range_map *map, uintptr_t address);

/* Returns the last range that has a byte in [begin, end), or null. */
static inline struct lt_range *lt_range_map_overlap(const struct lt_range_map *map, uintptr_t begin,
                                                    uintptr_t end) {
  struct lt_range *range = lt_range_map_floor(map, end - 1);
  return range && range->end > begin ? range : NULL;
}

/* Returns the range that contains `address`, or null. */
static inline struct lt_range *lt_range_map_find(const struct lt_range_map *map,
                                                 uintptr_t address) {
  struct lt_range *range = lt_range_map_floor(map, address);
  return range && range->end > address ? range : NULL;
}

static inline bool lt_range_covers(const struct lt_range *range, uintptr_t begin, uintptr_t end) {
  return range->begin <= begin && end <= range->end;
}
