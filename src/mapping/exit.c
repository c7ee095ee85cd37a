/* The end of a `target` or `target data` region, and `target exit data`. */
#include "mapping/construct.h"

#include "omp/tools/events.h"

/* False for a mapping that another thread has deleted since this construct's region began. */
static bool is_counted(const struct omp_construct *construct, const struct omp_item *item) {
  const struct omp_mapping *mapping = item->mapping;
  return lt_omp_item_is_counted(item) && mapping->is_listed &&
         (!mapping->owner || mapping->owner == construct);
}

static void count_down(struct omp_construct *construct) {
  uint64_t stamp = ++construct->device->table.stamp;
  OMP_EACH_ITEM (item, construct) {
    if (!is_counted(construct, item))
      continue;
    uint32_t *count = lt_omp_mapping_count(item->mapping, item->type);
    if (lt_omp_mapping_moves(item->mapping, stamp, item->type) && *count)
      --*count;
    if (item->type & TGT_MAP_DELETE)
      *count = 0;
  }
  /* Only now is it known which mappings end, whatever the order of the clauses. */
  OMP_EACH_ITEM (item, construct) {
    if (!is_counted(construct, item))
      continue;
    struct omp_mapping *mapping = item->mapping;
    bool ends = !mapping->is_permanent && !mapping->references && !mapping->holds;
    if (ends) {
      mapping->owner = construct;
      construct->owns_mappings = true;
    }
    item->copies_back =
        item->type & TGT_MAP_FROM && (ends || item->type & (TGT_MAP_ALWAYS | TGT_MAP_DELETE)) &&
        !lt_range_map_find(&construct->device->table.constants, (uintptr_t)item->begin);
  }
}

lt_status lt_omp_leave(struct omp_construct *construct) {
  bool has_looked = construct->kind == OMP_TARGET;
  if (has_looked && !construct->holds_mappings)
    return NULL;
  struct omp_table *table = &construct->device->table;
  lt_omp_table_lock(table);
  lt_status error = has_looked ? NULL : lt_omp_hold_present(construct);
  if (!error)
    count_down(construct);
  if (!error && lt_omp_is_watched())
    lt_omp_watch_counts(construct);
  lt_omp_table_unlock(table);
  LT_TRY(error);

  OMP_EACH_ITEM (item, construct)
    if (item->copies_back)
      LT_TRY(
          lt_omp_transfer(construct, item, item->mapping, item->begin, item->size, TGT_MAP_FROM));
  return lt_omp_end_transfers(construct);
}
