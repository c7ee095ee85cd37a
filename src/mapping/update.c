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

/* An item's mapping is the last that it overlaps. For each earlier one, this adds an item that ends
 * with it. The caller holds the table's lock, and has retained nothing. */
static lt_status add_earlier_sections(struct lt_construct *construct) {
  const struct lt_map_table *table = &construct->device->table;
  for (ptrdiff_t i = 0, count = construct->end - construct->items; i < count; i++) {
    const struct lt_map_item whole = construct->items[i];
    struct lt_range range = {(uintptr_t)whole.begin, (uintptr_t)whole.begin + whole.size};
    if (!lt_map_item_has_data(&whole) || !whole.mapping || whole.mapping->host.begin <= range.begin)
      continue;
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

lt_status lt_construct_update(struct lt_construct *construct) {
  struct lt_map_table *table = &construct->device->table;
  lt_map_table_lock(table);
  size_t unused;
  ptrdiff_t count = construct->end - construct->items;
  lt_status error = lt_construct_look_up(construct, false, &unused);
  if (!error)
    error = add_earlier_sections(construct);
  if (!error && construct->end - construct->items != count)
    error = lt_construct_look_up(construct, false, &unused);
  if (!error)
    error = lt_construct_retain_present(construct);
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
