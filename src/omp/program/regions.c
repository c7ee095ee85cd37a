/* A hash table with open addressing, which readers use while it is being changed. A key never goes
 * back to null, so no reader's probe is cut short. A slot whose entry has been removed is reused
 * for a later key. */
#include "omp/program/regions.h"

#include <stdlib.h>

struct slot {
  _Atomic(const void *) region;
  _Atomic(const struct omp_entry *) entry;
};

struct table {
  struct table *outgrown; /* kept, since a reader may still be in it */
  size_t size;            /* a power of two */
  struct slot slots[];
};

static _Atomic(struct table *) current;
static size_t population;

static struct slot *probe(struct table *table, const void *region, size_t step) {
  size_t start = (size_t)((uintptr_t)region * 0x9e3779b97f4a7c15 >> 32);
  return &table->slots[(start + step) & (table->size - 1)];
}

static struct slot *slot_of(struct table *table, const void *region) {
  for (size_t step = 0; table && step < table->size; step++) {
    struct slot *slot = probe(table, region, step);
    const void *key = atomic_load(&slot->region);
    if (key == region)
      return slot;
    if (!key)
      break;
  }
  return NULL;
}

const struct omp_entry *lt_omp_region_find(const void *region) {
  struct slot *slot = slot_of(atomic_load(&current), region);
  return slot ? atomic_load(&slot->entry) : NULL;
}

/* Returns false if the region was there already. */
static bool put(struct table *table, const struct omp_entry *entry) {
  struct slot *slot = slot_of(table, entry->host);
  if (slot && slot->entry)
    return false;
  for (size_t step = 0; !slot || slot->entry; step++)
    slot = probe(table, entry->host, step);
  atomic_store_explicit(&slot->entry, entry, memory_order_release);
  atomic_store_explicit(&slot->region, entry->host, memory_order_release);
  return true;
}

static lt_status make_room(size_t count) {
  struct table *old = current;
  size_t size = old ? old->size : 64;
  while (size < 2 * count)
    size *= 2;
  if (old && size == old->size)
    return NULL;
  struct table *table = calloc(1, sizeof *table + size * sizeof *table->slots);
  if (!table)
    return &lt_no_host_memory;
  table->outgrown = old;
  table->size = size;
  for (size_t i = 0; old && i < old->size; i++)
    if (old->slots[i].entry)
      put(table, old->slots[i].entry);
  atomic_store(&current, table);
  return NULL;
}

lt_status lt_omp_regions_add(const struct omp_library *library) {
  LT_TRY(make_room(population + library->entry_count));
  for (size_t i = 0; i < library->entry_count; i++)
    if (library->entries[i].kind == OMP_KERNEL)
      population += put(current, &library->entries[i]);
  return NULL;
}

void lt_omp_regions_remove(const struct omp_library *library) {
  for (size_t i = 0; i < library->entry_count; i++) {
    struct slot *slot = slot_of(current, library->entries[i].host);
    if (slot && slot->entry == &library->entries[i]) {
      atomic_store(&slot->entry, NULL);
      population--;
    }
  }
}
