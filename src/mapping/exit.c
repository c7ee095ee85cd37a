/* Unmaps data: the end of a `target` or `target data` region, and `target exit data`. */
#include "mapping/steps.h"

/* Returns false also if another thread has deleted the mapping while the kernel ran. */
static bool is_counted(const struct lt_construct *construct, const struct lt_map_item *item) {
  const struct lt_mapping *mapping = item->mapping;
  return lt_map_item_is_counted(item) && mapping->is_in_table &&
         (!mapping->owner || mapping->owner == construct);
}

static void count_down(struct lt_construct *construct) {
  uint64_t stamp = ++construct->device->table.stamp;
  LT_EACH_ITEM (item, construct) {
    if (!is_counted(construct, item))
      continue;
    uint32_t *count = lt_mapping_count(item->mapping, item->flags);
    if (lt_mapping_mark_counted(item->mapping, stamp, item->flags) && *count)
      --*count;
    if (item->flags & LT_MAP_DELETE)
      *count = 0;
  }
  /* Only now is it known which mappings end, whatever the order of the clauses. */
  LT_EACH_ITEM (item, construct) {
    if (!is_counted(construct, item))
      continue;
    struct lt_mapping *mapping = item->mapping;
    bool ends = !mapping->is_permanent && !mapping->reference_count && !mapping->hold_count;
    if (ends) {
      mapping->owner = construct;
      construct->owns_mappings = true;
    }
    item->copies_back =
        item->flags & LT_MAP_FROM && (ends || item->flags & (LT_MAP_ALWAYS | LT_MAP_DELETE)) &&
        !lt_range_map_find(&construct->device->table.constants, (uintptr_t)item->begin);
  }
}

lt_status lt_construct_exit(struct lt_construct *construct) {
  bool has_looked = construct->kind == LT_CONSTRUCT_TARGET;
  struct lt_map_table *table = &construct->device->table;
  lt_map_table_lock(table);
  lt_status error = has_looked ? NULL : lt_construct_retain_present(construct);
  if (!error)
    count_down(construct);
  if (!error)
    LT_MAP_REPORT(counted, construct);
  lt_map_table_unlock(table);
  LT_TRY(error);

  LT_EACH_ITEM (item, construct)
    if (item->copies_back)
      LT_TRY(
          lt_transfer_range(construct, item, item->mapping, item->begin, item->size, LT_MAP_FROM));
  return lt_transfer_finish(construct);
}
