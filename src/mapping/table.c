#include "mapping/table.h"

#include <stdlib.h>

#include "core/memory/memory.h"
#include "omp/tools/events.h"

enum { MOST_SPARE = 256, CONTENTION_SPAN = 64 };

static struct omp_mapping *first_from(const struct omp_table *table, uintptr_t address) {
  return lt_omp_mapping_of(lt_range_map_from(&table->mappings, address));
}

/* What other threads were filling or emptying will never be finished here. */
static void drop_owned(struct lt_fork_lock *lock) {
  struct omp_table *table = LT_CONTAINER(lock, struct omp_table, lock);
  struct omp_mapping *mapping;
  for (uintptr_t next = 0; (mapping = first_from(table, next)); next = mapping->host.end)
    if (mapping->owner)
      lt_omp_table_unlist(table, mapping);
  table->released.sleepers = 0;
}

void lt_omp_table_init(struct omp_table *table) { table->lock.in_child = drop_owned; }

struct omp_mapping *lt_omp_table_find(const struct omp_table *table, const void *begin,
                                      size_t size) {
  uintptr_t address = (uintptr_t)begin;
  if (size)
    return lt_omp_mapping_of(lt_range_map_overlap(&table->mappings, address, address + size));

  /* A pointer also matches the gap between a mapping and the base address it was mapped with. */
  struct omp_mapping *before = lt_omp_mapping_of(lt_range_map_floor(&table->mappings, address));
  if (before && (address < before->host.end || address <= before->base))
    return before;
  for (struct omp_mapping *after = address ? first_from(table, address) : NULL;
       after && after->lowest_base <= address; after = first_from(table, after->host.end))
    if (after->base <= address)
      return after;
  for (; before && address - before->host.end <= table->longest_reach;
       before = lt_omp_mapping_of(lt_range_map_floor(&table->mappings, before->host.begin - 1)))
    if (address <= before->base)
      return before;
  return NULL;
}

/* Lets a search pass the mappings that lie between another one and its base, and no others. */
static void spread_base(const struct omp_table *table, struct omp_mapping *mapping,
                        struct lt_range_neighbours neighbours) {
  if (neighbours.after)
    mapping->lowest_base = lt_min(mapping->base, lt_omp_mapping_of(neighbours.after)->lowest_base);
  uintptr_t lowest = mapping->lowest_base;
  struct omp_mapping *before = lt_omp_mapping_of(neighbours.before);
  while (before && before->host.begin > lowest && before->lowest_base > lowest) {
    before->lowest_base = lowest;
    before = lt_omp_mapping_of(lt_range_map_floor(&table->mappings, before->host.begin - 1));
  }
}

static lt_status load_variable(struct omp_device *device, struct omp_mapping *mapping) {
  const struct omp_entry *entry = mapping->entry;
  char *address = NULL;
  mapping->users++;
  lt_omp_table_unlock(&device->table);
  lt_status error = lt_omp_module_address(entry->library->modules[device->number], entry, &address);
  lt_omp_table_lock(&device->table);
  mapping->users--;
  if (!error && !address)
    error =
        lt_fail(LT_ERR_NOT_FOUND, "\"%s\" has no address on %s", entry->name, device->core->label);
  if (!error && !mapping->device)
    mapping->device = address;
  return error;
}

lt_status lt_omp_table_await(struct omp_device *device, struct omp_mapping *mapping) {
  struct omp_table *table = &device->table;
  if (!mapping->owner)
    return load_variable(device, mapping);
  unsigned seen = lt_signal_read(&table->released);
  LT_TRY(table->lost);
  table->contention = CONTENTION_SPAN;
  lt_omp_table_unlock(table);
  lt_signal_wait(&table->released, seen);
  lt_omp_table_lock(table);
  return NULL;
}

size_t lt_omp_table_copy_extent(struct omp_table *table, const void *address) {
  struct omp_mapping *mapping;
  size_t left = 0;
  lt_omp_table_lock(table);
  for (uintptr_t next = 0; !left && (mapping = first_from(table, next)); next = mapping->host.end) {
    if (!lt_omp_mapping_is_ready(mapping) || lt_omp_mapping_is_in_place(mapping))
      continue;
    size_t size = mapping->host.end - mapping->host.begin;
    left = size - lt_min((uintptr_t)address - (uintptr_t)mapping->device, size);
  }
  lt_omp_table_unlock(table);
  return left;
}

void lt_omp_table_abandon(struct omp_table *table, lt_status why) {
  table->lost = why;
  lt_signal_notify(&table->released);
}

lt_status lt_omp_table_create(struct omp_table *table, const void *base, const void *begin,
                              size_t size, bool listed, struct omp_mapping **out) {
  struct omp_mapping *mapping = table->spare;
  if (mapping) {
    table->spare = mapping->next;
    table->spare_count--;
  } else {
    mapping = malloc(sizeof *mapping);
    if (!mapping)
      return &lt_no_host_memory;
  }
  uintptr_t address = (uintptr_t)begin;
  *mapping = (struct omp_mapping){.host = {address, address + size},
                                  .base = (uintptr_t)base,
                                  .lowest_base = (uintptr_t)base,
                                  .is_listed = listed};
  struct lt_range_neighbours neighbours = {0};
  if (listed && lt_range_map_insert_between(&table->mappings, &mapping->host, &neighbours)) {
    free(mapping);
    return &lt_no_host_memory;
  }
  spread_base(table, mapping, neighbours);
  *out = mapping;
  return NULL;
}

void lt_omp_table_unlist(struct omp_table *table, struct omp_mapping *mapping) {
  lt_range_map_remove(&table->mappings, &mapping->host);
  mapping->is_listed = false;
}

void lt_omp_table_discard(struct omp_table *table, struct omp_mapping *mapping) {
  if (table->spare_count == MOST_SPARE) {
    free(mapping);
    return;
  }
  mapping->next = table->spare;
  table->spare = mapping;
  table->spare_count++;
}

lt_status lt_omp_mapping_attach(struct omp_mapping *mapping, const void *pointer, size_t size,
                                struct omp_attachment **out) {
  struct lt_range host = {(uintptr_t)pointer, (uintptr_t)pointer + size};
  struct lt_range *found = lt_range_map_overlap(&mapping->attachments, host.begin, host.end);
  if (found) {
    *out = LT_CONTAINER(found, struct omp_attachment, host);
    return NULL;
  }
  struct omp_attachment *attachment = malloc(sizeof *attachment);
  if (attachment)
    *attachment = (struct omp_attachment){.host = host};
  if (!attachment || lt_range_map_insert(&mapping->attachments, &attachment->host)) {
    free(attachment);
    return &lt_no_host_memory;
  }
  mapping->has_attachments = true;
  *out = attachment;
  return NULL;
}

void lt_omp_table_destroy(struct omp_device *device, struct omp_mapping *mappings) {
  for (struct omp_mapping *mapping = mappings; mapping; mapping = mapping->next) {
    if (LT_UNLIKELY(mapping->shadow))
      lt_omp_watch_forget(mapping);
    if (mapping->block.address)
      lt_block_free(device->core, LT_MEMORY_DEVICE, &mapping->block);
    while (mapping->attachments.count) {
      struct lt_range *last = lt_range_map_floor(&mapping->attachments, UINTPTR_MAX);
      lt_range_map_remove(&mapping->attachments, last);
      free(LT_CONTAINER(last, struct omp_attachment, host));
    }
  }
  struct omp_table *table = &device->table;
  lt_omp_table_lock(table);
  while (mappings && table->spare_count < MOST_SPARE) {
    struct omp_mapping *next = mappings->next;
    mappings->next = table->spare;
    table->spare = mappings;
    table->spare_count++;
    mappings = next;
  }
  lt_omp_table_unlock(table);
  for (struct omp_mapping *next; mappings; mappings = next) {
    next = mappings->next;
    free(mappings);
  }
}

/* A function is listed by its first byte, which is enough to translate pointers to it. */
static size_t listed_size(const struct omp_entry *entry) {
  return entry->kind == OMP_VARIABLE ? entry->size : entry->kind == OMP_INDIRECT_FUNCTION;
}

lt_status lt_omp_table_declare(struct omp_device *device, const struct omp_library *library) {
  struct omp_table *table = &device->table;
  struct lt_range *constants = (struct lt_range *)&library->object.constants;
  lt_status error = NULL;
  lt_omp_table_lock(table);
  if (constants->begin < constants->end &&
      !lt_range_map_overlap(&table->constants, constants->begin, constants->end))
    error = lt_range_map_insert(&table->constants, constants);
  for (size_t i = 0; i < library->entry_count && !error; i++) {
    const struct omp_entry *entry = &library->entries[i];
    if (!listed_size(entry))
      continue;
    struct omp_mapping *mapping = lt_omp_table_find(table, entry->host, listed_size(entry));
    if (mapping) { /* weak definitions repeat across libraries, and the first stands */
      if (mapping->entry && mapping->entry->library != library)
        mapping->has_twin = true;
      continue;
    }
    error =
        lt_omp_table_create(table, entry->host, entry->host, listed_size(entry), true, &mapping);
    if (!error) {
      mapping->is_permanent = true;
      mapping->entry = entry;
    }
  }
  lt_omp_table_unlock(table);
  return error;
}

void lt_omp_table_withdraw(struct omp_device *device, const struct omp_library *library) {
  struct omp_table *table = &device->table;
  struct omp_mapping *withdrawn = NULL, *mapping;
  const struct lt_range *constants = &library->object.constants;
  lt_omp_table_lock(table);
  if (lt_range_map_find(&table->constants, constants->begin) == constants)
    lt_range_map_remove(&table->constants, constants);
  for (uintptr_t next = 0; (mapping = first_from(table, next)); next = mapping->host.end) {
    if (lt_range_covers(&library->object.memory, (uintptr_t)mapping->where,
                        (uintptr_t)mapping->where + 1)) {
      mapping->where = NULL;
      mapping->name = NULL;
    }
    mapping->has_twin = false; /* until the other libraries declare theirs again */
    bool is_its_own =
        lt_range_covers(&library->object.memory, mapping->host.begin, mapping->host.end);
    if (mapping->entry ? mapping->entry->library != library : !is_its_own)
      continue;
    lt_omp_table_unlist(table, mapping);
    if (!mapping->users) {
      mapping->next = withdrawn;
      withdrawn = mapping;
    }
  }
  lt_omp_table_unlock(table);
  lt_omp_table_destroy(device, withdrawn);
}
