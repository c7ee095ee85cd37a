/* How a construct finds its items' mappings, retains them and releases them. */
#include "mapping/steps.h"

#include "core/memory/gpu_memory.h"
#include "core/memory/memory.h"

void lt_map_item_look_up_pointer(struct lt_construct *construct, struct lt_map_item *item) {
  uintptr_t pointer = (uintptr_t)item->pointer;
  struct lt_range *range = lt_range_map_find(&construct->device->table.mappings, pointer);
  bool holds_it = range && lt_range_covers(range, pointer, pointer + sizeof(void *));
  item->pointer_mapping = holds_it ? lt_mapping_of(range) : NULL;
}

static bool is_entering(const struct lt_construct *construct) {
  return construct->kind == LT_CONSTRUCT_TARGET || construct->kind == LT_CONSTRUCT_ENTER_DATA;
}

/* Whether an item of the construct lies in the mapping, as `begin` does beside `end`, and none is
 * data that starts at the mapping's end. */
static bool is_named_too(const struct lt_construct *construct, const struct lt_mapping *mapping) {
  bool is_named = false;
  LT_EACH_ITEM (item, construct) {
    uintptr_t begin = (uintptr_t)item->begin;
    if (item->role != LT_ROLE_DATA)
      continue;
    if (item->size && begin == mapping->host.end)
      return false;
    is_named |= lt_range_covers(&mapping->host, begin, begin + 1);
  }
  return is_named;
}

/* Whether the mapping is of a scalar on this thread's stack, which the construct has just mapped by
 * name, and to which it has no pointer. Compilers do not say, so this goes by the size. */
static bool is_local_scalar(const struct lt_construct *construct,
                            const struct lt_mapping *mapping) {
  enum { USUAL_STACK = 8 << 20 };
  if (mapping->owner != construct || mapping->host.end - mapping->base > sizeof(double) ||
      mapping->host.begin - (uintptr_t)construct > USUAL_STACK)
    return false;
  LT_EACH_ITEM (item, construct) {
    uintptr_t begin = (uintptr_t)item->begin;
    if ((item->pointer || (item->role == LT_ROLE_DATA && !item->size)) &&
        lt_range_covers(&mapping->host, begin, begin + 1))
      return false;
  }
  return true;
}

/* Whether a pointer to the end of a mapping is meant for that mapping, as OpenMP says, rather than
 * for unmapped memory that begins there. A program has a right to use that memory if Lighter
 * allocated it, under unified shared memory, and on the host after `use_device_addr`, which looks
 * the same as `use_device_ptr`. The construct then has to show that it uses the mapping.
 * Where kernels can reach the host's memory, programs also pass unmapped locals without that right,
 * and one often follows a mapped scalar. */
static bool is_end_pointer(const struct lt_construct *construct, const struct lt_map_item *item,
                           const struct lt_mapping *mapping) {
  struct lt_allocation allocation;
  if (lt_memory_find(item->begin, &allocation))
    return allocation.base != item->begin && is_named_too(construct, mapping);
  if (construct->device->shares_host_memory || item->flags & LT_MAP_RETURN_ADDRESS)
    return is_named_too(construct, mapping);
  return !construct->device->core->info.reaches_host_memory || !is_local_scalar(construct, mapping);
}

/* Finds the mapping that a pointer leads to, or as a last resort the one that ends where it points.
 * A variable that a lambda refers to is never such an end. */
static struct lt_mapping *find_pointee(const struct lt_construct *construct,
                                       const struct lt_map_item *item) {
  const struct lt_map_table *table = &construct->device->table;
  struct lt_mapping *mapping = lt_map_table_find(table, item->begin, 0);
  if (mapping || !item->begin || (item->role == LT_ROLE_CAPTURE && item->size))
    return mapping;
  mapping = lt_map_table_find(table, item->begin - 1, 1);
  return mapping && is_end_pointer(construct, item, mapping) ? mapping : NULL;
}

void lt_map_item_look_up(struct lt_construct *construct, struct lt_map_item *item) {
  const struct lt_map_device *device = construct->device;
  item->mapping = NULL;
  if (item->pointer && item->role != LT_ROLE_PRIVATE && is_entering(construct))
    lt_map_item_look_up_pointer(construct, item);
  if (LT_LIKELY(item->role == LT_ROLE_DATA))
    item->mapping = item->size ? lt_map_table_find(&device->table, item->begin, item->size)
                               : find_pointee(construct, item);
  else if (item->role == LT_ROLE_GLOBAL)
    item->mapping = lt_map_table_find(&device->table, item->begin, 1);
  else if (item->role == LT_ROLE_ATTACH ? item->pointer_mapping != NULL : item->pointer != NULL)
    item->mapping = find_pointee(construct, item);
}

static struct lt_mapping *unready_mapping(const struct lt_map_item *item) {
  if (item->mapping && !lt_mapping_is_ready(item->mapping))
    return item->mapping;
  return item->pointer_mapping && !lt_mapping_is_ready(item->pointer_mapping)
             ? item->pointer_mapping
             : NULL;
}

/* Returns the first mapping that is not ready, or null once all have been found. */
static struct lt_mapping *try_look_up(struct lt_construct *construct, bool pointers,
                                      size_t *scratch_needed) {
  *scratch_needed = 0;
  LT_EACH_ITEM (item, construct) {
    item->mapping = item->pointer_mapping = NULL;
    if (item->role != LT_ROLE_DATA)
      continue;
    lt_map_item_look_up(construct, item);
    if (unready_mapping(item))
      return unready_mapping(item);
    if (!item->mapping && item->size) /* the most that padding can add is one more alignment */
      *scratch_needed +=
          lt_stream_context_scratch_cost(lt_min(item->size, LT_SCRATCH_BYTES) + LT_ALIGNMENT);
  }
  if (!pointers)
    return NULL;
  LT_EACH_ITEM (item, construct) {
    /* A pointer is attached only if something is newly mapped, so this saves most lookups. */
    if (item->role == LT_ROLE_DATA ||
        (item->role == LT_ROLE_ATTACH && !*scratch_needed && !(item->flags & LT_MAP_ALWAYS) &&
         !construct->device->always_attaches))
      continue;
    lt_map_item_look_up(construct, item);
    if (unready_mapping(item))
      return unready_mapping(item);
  }
  return NULL;
}

lt_status lt_construct_look_up(struct lt_construct *construct, bool pointers,
                               size_t *scratch_needed) {
  for (;;) {
    LT_TRY(lt_map_table_await_turn(&construct->device->table, construct));
    struct lt_mapping *unready = try_look_up(construct, pointers, scratch_needed);
    if (LT_LIKELY(!unready))
      return NULL;
    LT_TRY(lt_mapping_await(construct->device, unready));
  }
}

/* A mapping that is only a part of an exit's item is not the one that its entry made, so its count
 * and its contents are not the exit's. `delete` and an update do ask for whatever is there. */
static bool takes_parts(const struct lt_construct *construct, const struct lt_map_item *item) {
  return construct->kind != LT_CONSTRUCT_EXIT_DATA ||
         (item->flags & (LT_MAP_DELETE | LT_MAP_FROM)) == LT_MAP_DELETE;
}

/* Deals with an item that is absent, or only partly mapped. */
static lt_status check_missing(const struct lt_construct *construct, struct lt_map_item *item) {
  /* An update of an empty section copies nothing, so nothing has to be present. */
  if (!item->mapping && item->flags & LT_MAP_PRESENT && !construct->device->shares_host_memory &&
      lt_gpu_memory_owner(item->begin) != construct->device->core &&
      (item->size || construct->kind != LT_CONSTRUCT_UPDATE))
    return lt_fail(LT_ERR_NOT_FOUND, "%s is not on the device, as its 'present' modifier requires",
                   lt_map_item_label(construct, item).text);
  if (!item->mapping || item->flags & LT_MAP_IMPLICIT)
    return NULL; /* an implicit map settles for the part that is mapped */
  if (is_entering(construct) || item->flags & LT_MAP_PRESENT)
    return lt_fail(LT_ERR_INVALID_ARGUMENT,
                   "cannot map %s: only a part of it is on the device already, as %s",
                   lt_map_item_label(construct, item).text, lt_mapping_label(item->mapping).text);
  item->is_too_wide = !takes_parts(construct, item);
  return NULL;
}

lt_status lt_map_item_retain(struct lt_construct *construct, struct lt_map_item *item) {
  struct lt_mapping *mapping = item->mapping;
  uintptr_t begin = (uintptr_t)item->begin;
  if (LT_UNLIKELY(!mapping ||
                  (item->size && !lt_range_covers(&mapping->host, begin, begin + item->size))))
    LT_TRY(check_missing(construct, item));
  if (mapping) {
    mapping->users++;
    construct->retains_mappings = true;
  }
  return NULL;
}

/* An item's mapping is the last that it overlaps. An update or a `delete` takes them all, so
 * for each earlier one this adds an item that ends with it. */
static lt_status add_earlier_sections(struct lt_construct *construct) {
  const struct lt_map_table *table = &construct->device->table;
  for (ptrdiff_t i = 0, count = construct->end - construct->items; i < count; i++) {
    const struct lt_map_item *item = &construct->items[i];
    if (!lt_map_item_has_data(item) || !item->mapping ||
        item->mapping->host.begin <= (uintptr_t)item->begin || !takes_parts(construct, item))
      continue;
    const struct lt_map_item whole = *item;
    struct lt_range range = {(uintptr_t)whole.begin, (uintptr_t)whole.begin + whole.size};
    LT_EACH_MAPPING (mapping, table, range) {
      if (mapping == whole.mapping)
        break;
      struct lt_map_item *part = lt_construct_add_item(construct);
      if (!part)
        return &lt_no_host_memory;
      *part = whole;
      part->size = mapping->host.end - range.begin;
      if (!part->section && mapping->host.begin > range.begin) {
        part->begin = (char *)mapping->host.begin;
        part->size = mapping->host.end - mapping->host.begin;
      }
    }
  }
  return NULL;
}

lt_status lt_construct_retain_present(struct lt_construct *construct) {
  size_t unused;
  ptrdiff_t count = construct->end - construct->items;
  LT_TRY(lt_construct_look_up(construct, false, &unused));
  LT_TRY(add_earlier_sections(construct));
  if (construct->end - construct->items != count)
    LT_TRY(lt_construct_look_up(construct, false, &unused));
  LT_EACH_ITEM (item, construct)
    if (item->role == LT_ROLE_DATA)
      LT_TRY(lt_map_item_retain(construct, item));
  return NULL;
}

static void mark_arrived(struct lt_map_item *item) {
  if (item->attachment)
    item->attachment->has_arrived = true;
  item->attachment = NULL;
}

void lt_construct_publish(struct lt_construct *construct) {
  struct lt_map_table *table = &construct->device->table;
  lt_map_table_lock(table);
  LT_EACH_ITEM (item, construct) {
    mark_arrived(item);
    if (item->makes_mapping && item->mapping->owner == construct)
      item->mapping->owner = NULL;
  }
  lt_map_table_unlock(table);
  lt_signal_notify(&table->released);
  construct->owns_mappings = false;
}

static inline void release_mapping(struct lt_construct *construct, struct lt_mapping *mapping,
                                   struct lt_mapping **unused) {
  if (!mapping)
    return;
  if (mapping->owner == construct) {
    mapping->owner = NULL;
    if (!mapping->reference_count && !mapping->hold_count && mapping->is_in_table)
      lt_map_table_remove(&construct->device->table, mapping);
  }
  if (--mapping->users == 0 && !mapping->is_in_table) {
    mapping->next = *unused;
    *unused = mapping;
  }
}

static void report_deletions(struct lt_construct *construct, struct lt_mapping *mappings) {
  for (struct lt_mapping *mapping = mappings; mapping; mapping = mapping->next) {
    if (lt_mapping_is_in_place(mapping))
      continue;
    struct lt_data_event event = {.kind = LT_DATA_DELETE,
                                  .from = mapping->device,
                                  .from_device = construct->device,
                                  .construct = construct,
                                  .mapping = mapping};
    lt_data_event_begin(&event);
    lt_data_event_end(&event);
  }
}

void lt_construct_release(struct lt_construct *construct) {
  if (!construct->retains_mappings)
    return;
  struct lt_map_table *table = &construct->device->table;
  struct lt_mapping *unused = NULL;
  lt_map_table_lock(table);
  LT_EACH_ITEM (item, construct) {
    mark_arrived(item);
    release_mapping(construct, item->mapping, &unused);
    release_mapping(construct, item->pointer_mapping, &unused);
    release_mapping(construct, item->private_copy, &unused);
  }
  bool is_awaited = construct->owns_mappings || table->paused_by;
  lt_map_table_unlock(table);
  if (is_awaited)
    lt_signal_notify(&table->released);
  if (!unused)
    return;
  if (lt_map_is_observed())
    report_deletions(construct, unused);
  lt_mappings_destroy(construct->device, unused);
}
