/* Keeps the device addresses of variables in a range map, under one lock. */
#include "ol/variables.h"

#include <stdlib.h>

#include "base/range_map.h"

struct entry {
  struct lt_range range;
  const struct lt_symbol *variable;
};

static struct lt_fork_lock lock;
static struct lt_range_map entries;

/* The lock is held. */
static struct entry *entry_at(const void *address) {
  struct lt_range *range = lt_range_map_find(&entries, (uintptr_t)address);
  return range ? LT_CONTAINER(range, struct entry, range) : NULL;
}

static lt_status add_locked(const struct lt_symbol *variable) {
  uintptr_t begin = (uintptr_t)variable->address, end = begin + variable->size;
  if (end <= begin || lt_range_map_overlap(&entries, begin, end))
    return NULL;
  struct entry *entry = malloc(sizeof *entry);
  if (!entry)
    return &lt_no_host_memory;
  *entry = (struct entry){{begin, end}, variable};
  lt_status error = lt_range_map_insert(&entries, &entry->range);
  if (error)
    free(entry);
  return error;
}

lt_status lt_ol_variable_add(const struct lt_symbol *variable) {
  lt_fork_lock_acquire(&lock);
  lt_status error = add_locked(variable);
  lt_fork_lock_release(&lock);
  return error;
}

void lt_ol_variable_remove(const struct lt_symbol *variable) {
  lt_fork_lock_acquire(&lock);
  struct entry *entry = entry_at(variable->address);
  if (entry && entry->variable == variable) {
    lt_range_map_remove(&entries, &entry->range);
    free(entry);
  }
  lt_fork_lock_release(&lock);
}

bool lt_ol_variable_find(const void *address, struct lt_allocation *out) {
  lt_fork_lock_acquire(&lock);
  struct entry *entry = entry_at(address);
  if (entry)
    *out = (struct lt_allocation){.base = entry->variable->address,
                                  .size = entry->variable->size,
                                  .device = entry->variable->program->device,
                                  .kind = LT_MEMORY_DEVICE};
  lt_fork_lock_release(&lock);
  return entry != NULL;
}
