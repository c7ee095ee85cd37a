/* The mapping table: an ordered map of host ranges, with the rules by which a pointer that lies
 * outside a mapping can still match it. */
#include "mapping/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/memory/memory.h"
#include "mapping/device.h"
#include "mapping/events.h"

enum { MOST_SPARE = 256, BACKOFF_CONSTRUCTS = 64 };

/* In a forked child, the threads that owned mappings are gone and will never finish them, nor
 * stop using the others. */
static void drop_owned(struct lt_fork_lock *lock) {
  struct lt_map_table *table = LT_CONTAINER(lock, struct lt_map_table, lock);
  struct lt_mapping *mapping;
  for (uintptr_t next = 0; (mapping = lt_map_table_next(table, next)); next = mapping->host.end)
    if (mapping->owner)
      lt_map_table_remove(table, mapping);
    else
      mapping->users = mapping->finders = 0;
  table->paused_by = NULL;
  table->released.sleepers = 0;
}

void lt_map_table_init(struct lt_map_table *table) { table->lock.in_child = drop_owned; }

struct lt_mapping *lt_map_table_find(const struct lt_map_table *table, const void *begin,
                                     size_t size) {
  uintptr_t address = (uintptr_t)begin;
  if (size)
    return lt_mapping_of(lt_range_map_overlap(&table->mappings, address, address + size));

  /* A pointer also matches the gap between a mapping and the base address it was mapped with. */
  struct lt_mapping *before = lt_mapping_of(lt_range_map_floor(&table->mappings, address));
  if (before && (address < before->host.end || address <= before->base))
    return before;
  for (struct lt_mapping *after = address ? lt_map_table_next(table, address) : NULL;
       after && after->lowest_base <= address; after = lt_map_table_next(table, after->host.end))
    if (after->base <= address)
      return after;
  for (; before && address - before->host.end <= table->max_base_past_end;
       before = lt_mapping_of(lt_range_map_floor(&table->mappings, before->host.begin - 1)))
    if (address <= before->base)
      return before;
  return NULL;
}

/* Updates `lowest_base` for a new mapping, and for those that lie between it and its base. */
static void spread_base(const struct lt_map_table *table, struct lt_mapping *mapping,
                        struct lt_range_neighbours neighbours) {
  if (neighbours.after)
    mapping->lowest_base = lt_min(mapping->base, lt_mapping_of(neighbours.after)->lowest_base);
  uintptr_t lowest = mapping->lowest_base;
  struct lt_mapping *before = lt_mapping_of(neighbours.before);
  while (before && before->host.begin > lowest && before->lowest_base > lowest) {
    before->lowest_base = lowest;
    before = lt_mapping_of(lt_range_map_floor(&table->mappings, before->host.begin - 1));
  }
}

bool lt_map_library_is_vanishing(const struct lt_map_library *library) {
  int closer = library->closer;
  return closer && closer != gettid();
}

/* Afterwards the global belongs to another library that declares it, or is no longer mapped. */
static lt_status await_close(struct lt_map_device *device) {
  if (device->table.paused_by) /* by the caller, whom the withdrawal would wait for */
    return lt_fail(LT_ERR_NOT_FOUND, "another thread is closing a variable's library");
  lt_map_table_unlock(&device->table);
  device->await_close();
  lt_map_table_lock(&device->table);
  return NULL;
}

static lt_status find_global(struct lt_map_device *device, struct lt_mapping *mapping) {
  const struct lt_map_library *library = mapping->library;
  if (!library || lt_map_library_is_vanishing(library))
    return await_close(device);
  const void *global = mapping->global;
  char *address = NULL;
  mapping->users++;
  mapping->finders++;
  lt_map_table_unlock(&device->table);
  lt_status error = library->find_address(global, device, &address);
  lt_map_table_lock(&device->table);
  mapping->users--;
  mapping->finders--;
  lt_signal_notify(&device->table.released); /* a move or a dlclose may be waiting for that */
  if (!error && !address) {
    struct lt_substring name = library->name(global);
    error = lt_fail(LT_ERR_NOT_FOUND, "\"%.*s\" has no address on %s", name.length, name.text,
                    device->core->label);
  }
  if (!error && !mapping->device)
    mapping->device = address;
  return error;
}

lt_status lt_map_table_wait(struct lt_map_table *table) {
  unsigned seen = lt_signal_read(&table->released);
  LT_TRY(table->failure);
  lt_map_table_unlock(table);
  lt_signal_wait(&table->released, seen);
  lt_map_table_lock(table);
  return NULL;
}

lt_status lt_mapping_await(struct lt_map_device *device, struct lt_mapping *mapping) {
  if (!mapping->owner)
    return find_global(device, mapping);
  device->table.scratch_backoff = BACKOFF_CONSTRUCTS;
  return lt_map_table_wait(&device->table);
}

size_t lt_map_table_device_extent(struct lt_map_table *table, const void *address) {
  struct lt_mapping *mapping;
  size_t left = 0;
  lt_map_table_lock(table);
  for (uintptr_t next = 0; !left && (mapping = lt_map_table_next(table, next));
       next = mapping->host.end) {
    if (!lt_mapping_is_ready(mapping) || lt_mapping_is_in_place(mapping))
      continue;
    size_t size = mapping->host.end - mapping->host.begin;
    left = size - lt_min((uintptr_t)address - (uintptr_t)mapping->device, size);
  }
  lt_map_table_unlock(table);
  return left;
}

void lt_map_table_abandon(struct lt_map_table *table, lt_status why) {
  table->failure = why;
  lt_signal_notify(&table->released);
}

lt_status lt_map_table_create(struct lt_map_table *table, const void *base, const void *begin,
                              size_t size, bool in_table, struct lt_mapping **out) {
  struct lt_mapping *mapping = table->spare;
  if (mapping) {
    table->spare = mapping->next;
    table->spare_count--;
  } else {
    mapping = malloc(sizeof *mapping);
    if (!mapping)
      return &lt_no_host_memory;
  }
  uintptr_t address = (uintptr_t)begin;
  *mapping = (struct lt_mapping){.host = {address, address + size},
                                 .base = (uintptr_t)base,
                                 .lowest_base = (uintptr_t)base,
                                 .is_in_table = in_table};
  struct lt_range_neighbours neighbours = {0};
  if (in_table && lt_range_map_insert_between(&table->mappings, &mapping->host, &neighbours)) {
    free(mapping);
    return &lt_no_host_memory;
  }
  spread_base(table, mapping, neighbours);
  if (LT_UNLIKELY(base != begin) && in_table)
    table->has_sections = true;
  *out = mapping;
  return NULL;
}

void lt_map_table_remove(struct lt_map_table *table, struct lt_mapping *mapping) {
  lt_range_map_remove(&table->mappings, &mapping->host);
  mapping->is_in_table = false;
}

void lt_map_table_recycle(struct lt_map_table *table, struct lt_mapping *mapping) {
  if (table->spare_count == MOST_SPARE) {
    free(mapping);
    return;
  }
  mapping->next = table->spare;
  table->spare = mapping;
  table->spare_count++;
}

lt_status lt_mapping_attach(struct lt_mapping *mapping, const void *pointer, size_t size,
                            struct lt_map_attachment **out) {
  struct lt_range host = {(uintptr_t)pointer, (uintptr_t)pointer + size};
  struct lt_range *found = lt_range_map_overlap(&mapping->attachments, host.begin, host.end);
  if (found) {
    *out = LT_CONTAINER(found, struct lt_map_attachment, host);
    return NULL;
  }
  struct lt_map_attachment *attachment = malloc(sizeof *attachment);
  if (attachment)
    *attachment = (struct lt_map_attachment){.host = host};
  if (!attachment || lt_range_map_insert(&mapping->attachments, &attachment->host)) {
    free(attachment);
    return &lt_no_host_memory;
  }
  mapping->has_attachments = true;
  *out = attachment;
  return NULL;
}

static inline void free_block(struct lt_map_device *device, const struct lt_block *block,
                              bool is_exposed) {
  if (block->address && LT_UNLIKELY(is_exposed || device->has_exposed_pointers))
    lt_block_free_exposed(device->core, block);
  else if (block->address)
    lt_block_free(device->core, LT_MEMORY_DEVICE, block);
}

void lt_shared_block_release(struct lt_map_device *device, struct lt_shared_block *shared) {
  if (--shared->users)
    return;
  free_block(device, &shared->block, shared->is_exposed);
  free(shared);
}

void lt_mapping_free_memory(struct lt_map_device *device, const struct lt_mapping *mapping) {
  free_block(device, &mapping->block, mapping->is_exposed);
  if (LT_LIKELY(!mapping->shared))
    return;
  if (mapping->is_exposed)
    mapping->shared->is_exposed = true;
  lt_shared_block_release(device, mapping->shared);
}

void lt_mappings_destroy(struct lt_map_device *device, struct lt_mapping *mappings) {
  for (struct lt_mapping *mapping = mappings; mapping; mapping = mapping->next) {
    if (LT_UNLIKELY(mapping->shadow))
      LT_MAP_REPORT(destroying, mapping);
    lt_mapping_free_memory(device, mapping);
    if (LT_UNLIKELY(mapping->replicas)) {
      if (mapping->replicas->home_block)
        lt_shared_block_release(device, mapping->replicas->home_block);
      free(mapping->replicas);
    }
    while (mapping->attachments.count) {
      struct lt_range *last = lt_range_map_floor(&mapping->attachments, UINTPTR_MAX);
      lt_range_map_remove(&mapping->attachments, last);
      free(LT_CONTAINER(last, struct lt_map_attachment, host));
    }
  }
  struct lt_map_table *table = &device->table;
  lt_map_table_lock(table);
  while (mappings && table->spare_count < MOST_SPARE) {
    struct lt_mapping *next = mappings->next;
    mappings->next = table->spare;
    table->spare = mappings;
    table->spare_count++;
    mappings = next;
  }
  lt_map_table_unlock(table);
  for (struct lt_mapping *next; mappings; mappings = next) {
    next = mappings->next;
    free(mappings);
  }
}

struct lt_range lt_map_table_partial_overlap(struct lt_map_table *table, struct lt_range range) {
  lt_map_table_lock(table);
  const struct lt_range *found = lt_range_map_overlap(&table->mappings, range.begin, range.end);
  struct lt_range part =
      found && !lt_range_covers(found, range.begin, range.end) ? *found : (struct lt_range){0};
  lt_map_table_unlock(table);
  return part;
}

struct lt_label lt_mapping_label(const struct lt_mapping *mapping) {
  enum { LONGEST_GLOBAL = 160 };
  struct lt_label place = lt_source_label(mapping->source);
  struct lt_label label = lt_data_label(mapping->source, mapping->name, mapping->host.begin,
                                        mapping->host.end - mapping->host.begin);
  size_t used = strlen(label.text), room = sizeof label.text - used;
  if (mapping->library) {
    struct lt_substring name = mapping->library->name(mapping->global);
    snprintf(label.text + used, room, " of the declare-target '%.*s'",
             name.length < LONGEST_GLOBAL ? name.length : LONGEST_GLOBAL, name.text);
  } else if (mapping->is_permanent) {
    snprintf(label.text + used, room, " from omp_target_associate_ptr");
  } else if (*place.text) {
    snprintf(label.text + used, room, " mapped at %.180s", place.text);
  }
  return label;
}
