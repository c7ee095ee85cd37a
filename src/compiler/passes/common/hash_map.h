/* A hash table from values or blocks of the IR to numbers. */
#pragma once
#include <stddef.h>

/* Starts as {0}. */
struct ir_map {
  struct ir_map_slot *slots;
  size_t count, room;
};

/* 0 if the key has no number. */
size_t ir_map_get(const struct ir_map *map, const void *key);
void ir_map_set(struct ir_map *map, const void *key, size_t number);
void ir_map_free(struct ir_map *map);
