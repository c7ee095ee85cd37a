/* Unmaps data: the end of a `target` or `target data` region, and `target exit data`. */
#include "mapping/steps.h"

#include <string.h>

/* Returns false also if another thread has deleted the mapping while the kernel ran. */
static bool is_counted(const struct lt_construct *construct, const struct lt_map_item *item) {
  const struct lt_mapping *mapping = item->mapping;
  return lt_map_item_is_counted(item) && !item->is_too_wide && mapping->is_in_table &&
         (!mapping->owner || mapping->owner == construct);
}

static void count_down(struct lt_construct *construct) {
  uint64_t stamp = ++construct->device->table.stamp;
  LT_EACH_ITEM (item, construct)
    if (is_counted(construct, item))
      lt_mapping_count_down(item->mapping, stamp, item->flags);
  /* Only now is it known which mappings end, whatever the order of the clauses. */
  LT_EACH_ITEM (item, construct) {
    if (!is_counted(construct, item))
      continue;
    struct lt_mapping *mapping = item->mapping;
    bool ends = !lt_mapping_is_referenced(mapping);
    if (ends) {
      mapping->owner = construct;
      construct->owns_mappings = true;
    }
    item->copies_back =
        item->flags & LT_MAP_FROM && (ends || item->flags & (LT_MAP_ALWAYS | LT_MAP_DELETE)) &&
        !lt_range_map_find(&construct->device->table.constants, (uintptr_t)item->begin);
  }
}

/* A compiler adds an item that spans the members that a clause names, and those may have been
 * mapped one by one. */
static bool stands_for_members(const struct lt_construct *construct,
                               const struct lt_map_item *item) {
  return !(item->flags & LT_MAP_FROM) &&
         (item->argument < 0 || (item + 1 != construct->end && item[1].parent == item->argument));
}

LT_COLD static void warn_of_width(const struct lt_construct *construct,
                                  const struct lt_map_item *item) {
  static atomic_bool has_warned;
  const struct lt_range *part = &item->mapping->host;
  if (!stands_for_members(construct, item) && !atomic_exchange(&has_warned, true))
    lt_source_warn(construct->source,
                   "%s is not on the device as a whole, so the %zu bytes at %p that are mapped are "
                   "neither copied back nor released\n  Unmap the same section that was mapped.",
                   lt_map_item_label(construct, item).text, (size_t)(part->end - part->begin),
                   (void *)part->begin);
}

/* A mapper's components are left out, since there can be millions. */
static bool is_small_result(const struct lt_map_item *item) {
  enum { MOST_BYTES = 128 };
  return item->copies_back && item->size <= MOST_BYTES && item->argument >= 0;
}

static void expose_if_returned(struct lt_construct *construct, struct lt_mapping *mapping) {
  LT_EACH_ITEM (result, construct) {
    uintptr_t value;
    for (size_t at = 0; is_small_result(result) && at + sizeof value <= result->size;
         at += sizeof value) {
      memcpy(&value, result->begin + at, sizeof value);
      if (value - (uintptr_t)mapping->device >= mapping->host.end - mapping->host.begin)
        continue;
      lt_map_table_lock(&construct->device->table);
      lt_mapping_expose(construct->device, mapping);
      lt_map_table_unlock(&construct->device->table);
    }
  }
}

/* A kernel can hand the host a device address, as with `map(from: address)` or in a small struct.
 * The data must then stay where it is. */
static void note_returned_addresses(struct lt_construct *construct) {
  LT_EACH_ITEM (item, construct) {
    struct lt_mapping *mapping = item->mapping;
    if (mapping && !item->is_new && item->argument >= 0 && !mapping->is_permanent &&
        !lt_mapping_is_in_place(mapping))
      expose_if_returned(construct, mapping);
  }
}

lt_status lt_construct_exit(struct lt_construct *construct) {
  bool has_looked = construct->kind == LT_CONSTRUCT_TARGET;
  struct lt_map_table *table = &construct->device->table;
  lt_map_table_lock(table);
  lt_status error = has_looked ? NULL : lt_construct_retain_present(construct);
  if (!error)
    count_down(construct);
  if (!error && !has_looked && LT_UNLIKELY(construct->device->shares_host_memory))
    lt_unified_exit(construct);
  if (!error)
    LT_MAP_REPORT(counted, construct);
  lt_map_table_unlock(table);
  LT_TRY(error);

  bool has_small_result = false;
  LT_EACH_ITEM (item, construct) {
    has_small_result |= is_small_result(item);
    if (item->copies_back)
      LT_TRY(
          lt_transfer_range(construct, item, item->mapping, item->begin, item->size, LT_MAP_FROM));
    else if (LT_UNLIKELY(item->is_too_wide))
      warn_of_width(construct, item);
  }
  LT_TRY(lt_transfer_finish(construct));
  if (has_small_result && has_looked)
    note_returned_addresses(construct);
  return NULL;
}
