/* `target update`: copies data that is already mapped, whole or as a strided section. */
#include "mapping/steps.h"

static lt_status copy(struct lt_construct *construct, struct lt_map_item *item, const char *begin,
                      size_t size) {
  if (item->flags & LT_MAP_TO)
    LT_TRY(lt_transfer_range(construct, item, item->mapping, begin, size, LT_MAP_TO));
  if (item->flags & LT_MAP_FROM)
    LT_TRY(lt_transfer_range(construct, item, item->mapping, begin, size, LT_MAP_FROM));
  return NULL;
}

static lt_status copy_runs(struct lt_construct *construct, struct lt_map_item *item, size_t depth,
                           const char *at) {
  const struct lt_section *section = item->section;
  if (depth == section->rank)
    return copy(construct, item, at, section->run);
  for (size_t i = 0; i < section->dimensions[depth].count; i++)
    LT_TRY(copy_runs(construct, item, depth + 1, at + i * section->dimensions[depth].stride));
  return NULL;
}

lt_status lt_construct_update(struct lt_construct *construct) {
  struct lt_map_table *table = &construct->device->table;
  lt_map_table_lock(table);
  lt_status error = lt_construct_retain_present(construct);
  if (!error)
    LT_MAP_REPORT(counted, construct);
  lt_map_table_unlock(table);
  LT_TRY(error);

  LT_EACH_ITEM (item, construct)
    if (item->mapping && item->size)
      LT_TRY(item->section ? copy_runs(construct, item, 0, item->begin)
                           : copy(construct, item, item->begin, item->size));
  return lt_transfer_finish(construct);
}
