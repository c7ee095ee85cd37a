/* Mapping under unified shared memory, where data is used in place unless `close` asks for a copy.
 *
 * Data that is used in place still has reference counts, for omp_target_is_present. They are kept
 * apart from the table's mappings, in `in_place`, so that kernels never look them up. Sections that
 * overlap do no harm here, so they are merged and not refused. */
#include "mapping/steps.h"

static struct lt_mapping *find_in_place(const struct lt_map_table *table, const void *begin,
                                        size_t size) {
  uintptr_t address = (uintptr_t)begin;
  return lt_mapping_of(lt_range_map_overlap(&table->in_place, address, address + lt_max(size, 1)));
}

/* Whether the item is what a pointer leads to that kernels may read from the host's memory. */
static bool is_behind_host_pointer(const struct lt_construct *construct,
                                   const struct lt_map_item *data) {
  LT_EACH_ITEM (item, construct)
    if (item->role == LT_ROLE_ATTACH && item->base == data->base && !(item->flags & LT_MAP_CLOSE))
      return true;
  return data->pointer;
}

/* Whether the construct has another section of the data's array, which a kernel could not reach
 * from a copy. Or a pointer to the data's end, which may also be the start of its neighbour, and is
 * right as both only without a copy. */
static bool has_neighbour(const struct lt_construct *construct, const struct lt_map_item *data) {
  LT_EACH_ITEM (item, construct) {
    bool is_inside = (uintptr_t)item->begin - (uintptr_t)data->begin < data->size;
    if (item->role == LT_ROLE_DATA && (item->size ? item->base == data->base && !is_inside
                                                  : item->begin == data->begin + data->size))
      return true;
  }
  return false;
}

/* `close` is a hint, and is taken only if kernels will be given the copy's address. They would
 * reach a member, or what a member or a global points to, through the host's memory, and copying
 * back would then overwrite their results. */
bool lt_unified_makes_copy(const struct lt_construct *construct, const struct lt_map_item *item) {
  if (!(item->flags & LT_MAP_CLOSE) || has_neighbour(construct, item) ||
      find_in_place(&construct->device->table, item->begin, item->size))
    return false;
  if (construct->kind == LT_CONSTRUCT_TARGET)
    return item->flags & LT_MAP_KERNEL_ARGUMENT && !item->pointer;
  return item->parent < 0 && !is_behind_host_pointer(construct, item);
}

static void forget(struct lt_map_table *table, struct lt_mapping *entry) {
  lt_range_map_remove(&table->in_place, &entry->host);
  lt_map_table_recycle(table, entry);
}

/* Replaces the entries that overlap the item with one that covers them all and has their counts. */
static lt_status merge(struct lt_map_table *table, const struct lt_map_item *item, uint64_t stamp,
                       struct lt_mapping **out) {
  struct lt_mapping *whole;
  LT_TRY(lt_map_table_create(table, item->begin, item->begin, item->size, false, &whole));
  for (struct lt_mapping *part; (part = find_in_place(table, item->begin, item->size));) {
    whole->host = (struct lt_range){lt_min(whole->host.begin, part->host.begin),
                                    lt_max(whole->host.end, part->host.end)};
    whole->is_permanent |= part->is_permanent;
    for (unsigned flags = 0; flags <= LT_MAP_HOLD; flags += LT_MAP_HOLD) {
      uint32_t count = *lt_mapping_count(part, flags);
      /* This construct counts once, however many of the parts it has counted already. */
      if (count && !lt_mapping_mark_counted(part, stamp, flags) &&
          !lt_mapping_mark_counted(whole, stamp, flags))
        count--;
      *lt_mapping_count(whole, flags) += count;
    }
    forget(table, part);
  }
  lt_status error = lt_range_map_insert(&table->in_place, &whole->host);
  if (error)
    lt_map_table_recycle(table, whole);
  else
    *out = whole;
  return error;
}

static bool is_used_in_place(const struct lt_map_item *item) {
  return item->role == LT_ROLE_DATA && !item->mapping &&
         (item->size || !(item->flags & LT_MAP_RETURN_ADDRESS));
}

lt_status lt_unified_enter(struct lt_construct *construct) {
  struct lt_map_table *table = &construct->device->table;
  uint64_t stamp = ++table->stamp;
  LT_EACH_ITEM (item, construct) {
    if (!is_used_in_place(item))
      continue;
    uintptr_t begin = (uintptr_t)item->begin;
    struct lt_mapping *entry = find_in_place(table, item->begin, item->size);
    if (item->size && !(entry && lt_range_covers(&entry->host, begin, begin + item->size)))
      LT_TRY(merge(table, item, stamp, &entry));
    if (entry && lt_mapping_mark_counted(entry, stamp, item->flags))
      ++*lt_mapping_count(entry, item->flags);
  }
  return NULL;
}

/* `delete` takes every section that lies in its item. */
static void delete_others(struct lt_map_table *table, const struct lt_map_item *item,
                          uint64_t stamp) {
  uintptr_t next = (uintptr_t)item->begin, end = next + item->size;
  struct lt_mapping *entry;
  while ((entry = lt_mapping_of(lt_range_map_from(&table->in_place, next))) &&
         entry->host.begin < end) {
    next = entry->host.end;
    lt_mapping_count_down(entry, stamp, item->flags);
    if (!lt_mapping_is_referenced(entry))
      forget(table, entry);
  }
}

void lt_unified_exit(struct lt_construct *construct) {
  struct lt_map_table *table = &construct->device->table;
  uint64_t stamp = ++table->stamp;
  LT_EACH_ITEM (item, construct) {
    struct lt_mapping *entry =
        is_used_in_place(item) ? find_in_place(table, item->begin, item->size) : NULL;
    if (!entry)
      continue;
    lt_mapping_count_down(entry, stamp, item->flags);
    if (!lt_mapping_is_referenced(entry))
      forget(table, entry);
    if (item->flags & LT_MAP_DELETE)
      delete_others(table, item, stamp);
  }
}
