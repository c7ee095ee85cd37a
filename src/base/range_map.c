/* Implements the range map as a B+-tree, so that a look-up among a million ranges touches five
 * nodes rather than twenty.
 *
 * Each key is exactly the lowest address beneath its slot, which makes `floor` one descent. Nodes
 * are freed when they become empty and are never merged. */
#include "base/range_map.h"

#include <stdlib.h>
#include <string.h>

enum { FANOUT = 32, KEYS_PER_LINE = 8 };

struct lt_range_node {
  unsigned count;
  bool is_leaf;
  uintptr_t keys[FANOUT];
  void *slots[FANOUT]; /* ranges in a leaf, nodes elsewhere */
};

/* Returns how many keys are at or below the address. The first pass reads one key in each cache
 * line. Its loads are independent, so their misses overlap, and no branch depends on a key. */
static unsigned rank(const struct lt_range_node *node, uintptr_t address) {
  unsigned below = 0;
  for (unsigned i = KEYS_PER_LINE; i < node->count; i += KEYS_PER_LINE)
    below += KEYS_PER_LINE * (node->keys[i] <= address);
  for (size_t i = below, end = lt_min(i + KEYS_PER_LINE, node->count); i < end; i++)
    below += node->keys[i] <= address;
  return below;
}

static void insert_slot(struct lt_range_node *node, unsigned at, uintptr_t key, void *slot) {
  for (unsigned i = node->count++; i > at; i--) {
    node->keys[i] = node->keys[i - 1];
    node->slots[i] = node->slots[i - 1];
  }
  node->keys[at] = key;
  node->slots[at] = slot;
}

static void remove_slot(struct lt_range_node *node, unsigned at) {
  for (node->count--; at < node->count; at++) {
    node->keys[at] = node->keys[at + 1];
    node->slots[at] = node->slots[at + 1];
  }
}

static struct lt_range_node *new_node(bool is_leaf) {
  struct lt_range_node *node = malloc(sizeof *node);
  if (node) {
    node->count = 0;
    node->is_leaf = is_leaf;
  }
  return node;
}

/* Splits the full child at `at` in two. The parent must have room. Returns false if memory runs
 * out. */
static bool split(struct lt_range_node *parent, unsigned at) {
  struct lt_range_node *left = parent->slots[at], *right = new_node(left->is_leaf);
  if (!right)
    return false;
  left->count = right->count = FANOUT / 2;
  memcpy(right->keys, left->keys + FANOUT / 2, FANOUT / 2 * sizeof *right->keys);
  memcpy((void *)right->slots, (void *)(left->slots + FANOUT / 2), FANOUT / 2 * sizeof(void *));
  insert_slot(parent, at + 1, right->keys[0], right);
  return true;
}

static struct lt_range *first_beneath(const struct lt_range_node *node) {
  while (!node->is_leaf)
    node = node->slots[0];
  return node->slots[0];
}

static bool insert(struct lt_range_node *node, struct lt_range *range,
                   struct lt_range_neighbours *neighbours) {
  unsigned at = rank(node, range->begin);
  if (node->is_leaf) {
    neighbours->before = at > 0 ? node->slots[at - 1] : NULL;
    neighbours->after = at < node->count ? node->slots[at] : NULL;
    insert_slot(node, at, range->begin, range);
    return true;
  }
  at -= at > 0;
  if (((struct lt_range_node *)node->slots[at])->count == FANOUT) {
    if (!split(node, at))
      return false;
    at += range->begin >= node->keys[at + 1];
  }
  struct lt_range_node *child = node->slots[at];
  if (!insert(child, range, neighbours))
    return false;
  if (!neighbours->after && at + 1 < node->count)
    neighbours->after = first_beneath(node->slots[at + 1]);
  node->keys[at] = child->keys[0];
  return true;
}

lt_status lt_range_map_insert_between(struct lt_range_map *map, struct lt_range *range,
                                      struct lt_range_neighbours *neighbours) {
  if (!map->root || map->root->count == FANOUT) {
    struct lt_range_node *root = new_node(!map->root);
    if (!root)
      return &lt_no_host_memory;
    if (map->root)
      insert_slot(root, 0, map->root->keys[0], map->root);
    map->root = root;
  }
  if (!insert(map->root, range, neighbours))
    return &lt_no_host_memory;
  map->count++;
  return NULL;
}

static void remove_key(struct lt_range_node *node, uintptr_t key) {
  unsigned at = rank(node, key) - 1;
  if (!node->is_leaf) {
    struct lt_range_node *child = node->slots[at];
    remove_key(child, key);
    if (child->count) {
      node->keys[at] = child->keys[0];
      return;
    }
    free(child);
  }
  remove_slot(node, at);
}

void lt_range_map_remove(struct lt_range_map *map, const struct lt_range *range) {
  remove_key(map->root, range->begin);
  map->count--;
  while (map->root && map->root->count < (map->root->is_leaf ? 1 : 2)) {
    struct lt_range_node *old = map->root;
    map->root = old->count ? old->slots[0] : NULL;
    free(old);
  }
}

struct lt_range *lt_range_map_floor(const struct lt_range_map *map, uintptr_t address) {
  for (const struct lt_range_node *node = map->root; node;) {
    unsigned at = rank(node, address);
    if (at == 0)
      break;
    if (node->is_leaf)
      return node->slots[at - 1];
    node = node->slots[at - 1];
  }
  return NULL;
}

struct lt_range *lt_range_map_from(const struct lt_range_map *map, uintptr_t address) {
  struct lt_range *range = lt_range_map_find(map, address);
  if (range)
    return range;
  const uintptr_t *next_key = NULL;
  for (const struct lt_range_node *node = map->root; node;) {
    unsigned at = rank(node, address);
    if (at < node->count)
      next_key = &node->keys[at];
    node = at == 0 || node->is_leaf ? NULL : node->slots[at - 1];
  }
  return next_key ? lt_range_map_floor(map, *next_key) : NULL;
}
