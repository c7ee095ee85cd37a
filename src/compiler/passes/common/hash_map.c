/* Implements hash_map.h with open addressing and linear probing. The table is at most half full. */
#include "compiler/passes/common/hash_map.h"

#include <stdint.h>
#include <stdlib.h>

#include "compiler/passes/common/list.h"

struct ir_map_slot {
  const void *key;
  size_t number;
};

/* Returns the key's slot, or the empty slot where it belongs. */
static struct ir_map_slot *find(const struct ir_map *map, const void *key) {
  size_t at = (size_t)((uintptr_t)key * 0x9e3779b97f4a7c15 >> 32) & (map->capacity - 1);
  while (map->slots[at].key && map->slots[at].key != key)
    at = (at + 1) & (map->capacity - 1);
  return &map->slots[at];
}

size_t ir_map_get(const struct ir_map *map, const void *key) {
  return map->capacity ? find(map, key)->number : 0;
}

static void grow(struct ir_map *map) {
  struct ir_map old = *map;
  map->capacity = old.capacity ? 2 * old.capacity : 32;
  map->slots = ir_allocate(map->capacity, sizeof *map->slots);
  for (size_t i = 0; i < old.capacity; i++)
    if (old.slots[i].key)
      *find(map, old.slots[i].key) = old.slots[i];
  free(old.slots);
}

void ir_map_set(struct ir_map *map, const void *key, size_t number) {
  if (2 * map->count >= map->capacity)
    grow(map);
  struct ir_map_slot *slot = find(map, key);
  map->count += !slot->key;
  *slot = (struct ir_map_slot){key, number};
}

void ir_map_free(struct ir_map *map) {
  free(map->slots);
  *map = (struct ir_map){0};
}
