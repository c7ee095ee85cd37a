/* A hash table from pointers, usually IR values or blocks, to numbers. Keys must not be null, and
 * are never dereferenced. */
#pragma once
#include <stddef.h>

/* Initialise with {0}. A freed map is empty, and can be used again. */
struct ir_map {
  struct ir_map_slot *slots;
  size_t count, capacity;
};

/* Returns 0 if the key is absent. */
size_t ir_map_get(const struct ir_map *map, const void *key);
void ir_map_set(struct ir_map *map, const void *key, size_t number);
void ir_map_free(struct ir_map *map);
