/* How a construct finds its mappings, holds them and lets them go. */
#include "mapping/construct.h"

#include "base/settings.h"
#include "core/memory/memory.h"
#include "omp/common/report.h"
#include "omp/tools/events.h"

void lt_omp_look_up_holder(struct omp_construct *construct, struct omp_item *item) {
  uintptr_t pointer = (uintptr_t)item->pointer;
  struct lt_range *range = lt_range_map_find(&construct->device->table.mappings, pointer);
  bool holds_it = range && lt_range_covers(range, pointer, pointer + sizeof(void *));
  item->holder = holds_it ? lt_omp_mapping_of(range) : NULL;
}

static bool is_entering(const struct omp_construct *construct) {
  return construct->kind == OMP_TARGET || construct->kind == OMP_ENTER_DATA;
}

/* Failing all else, a pointer that kernels get matches the mapping that ends where it points, as an
 * iterator does. Not if it may stand for unmapped memory that begins there: any that the device can
 * use as it is, a variable that a lambda refers to, or an address for the host's code. */
static struct omp_mapping *match(const struct omp_device *device, const struct omp_item *item) {
  struct omp_mapping *mapping = lt_omp_table_find(&device->table, item->begin, 0);
  if (mapping || !item->begin || device->core->info.reaches_host_memory ||
      (item->role == OMP_ROLE_CAPTURE && item->size) || item->type & TGT_MAP_RETURN)
    return mapping;
  mapping = lt_omp_table_find(&device->table, item->begin - 1, 1);
  return mapping && !lt_memory_find(item->begin, &(struct lt_allocation){0}) ? mapping : NULL;
}

void lt_omp_look_up_item(struct omp_construct *construct, struct omp_item *item) {
  const struct omp_device *device = construct->device;
  item->mapping = NULL;
  if (item->pointer && item->role != OMP_ROLE_PRIVATE && is_entering(construct))
    lt_omp_look_up_holder(construct, item);
  switch ((enum omp_role)item->role) {
  case OMP_ROLE_DATA:
    item->mapping = item->size ? lt_omp_table_find(&device->table, item->begin, item->size)
                               : match(device, item);
    break;
  case OMP_ROLE_ATTACH:
    if (item->holder)
      item->mapping = match(device, item);
    break;
  case OMP_ROLE_CAPTURE:
  case OMP_ROLE_PRIVATE:
    if (item->pointer)
      item->mapping = match(device, item);
    break;
  case OMP_ROLE_LITERAL:
  case OMP_ROLE_STRIDED:
    break;
  }
}

static struct omp_mapping *unready_mapping(const struct omp_item *item) {
  if (item->mapping && !lt_omp_mapping_is_ready(item->mapping))
    return item->mapping;
  return item->holder && !lt_omp_mapping_is_ready(item->holder) ? item->holder : NULL;
}

/* Gives a mapping that has to be waited for, or null. */
static struct omp_mapping *try_look_up(struct omp_construct *construct, bool pointers,
                                       size_t *missing) {
  *missing = 0;
  OMP_EACH_ITEM (item, construct) {
    item->mapping = item->holder = NULL;
    if (item->role != OMP_ROLE_DATA)
      continue;
    lt_omp_look_up_item(construct, item);
    if (unready_mapping(item))
      return unready_mapping(item);
    if (!item->mapping && item->size) /* the most that padding can add is one more alignment */
      *missing += lt_omp_lane_cost(lt_min(item->size, OMP_SCRATCH_BYTES) + LT_ALIGNMENT);
  }
  if (!pointers)
    return NULL;
  OMP_EACH_ITEM (item, construct) {
    /* Attaching is for new mappings, so with none most such items need no lookup. */
    if (item->role == OMP_ROLE_DATA ||
        (item->role == OMP_ROLE_ATTACH && !*missing && !(item->type & TGT_MAP_ALWAYS) &&
         !lt_settings()->omp_always_attach))
      continue;
    lt_omp_look_up_item(construct, item);
    if (unready_mapping(item))
      return unready_mapping(item);
  }
  return NULL;
}

lt_status lt_omp_look_up(struct omp_construct *construct, bool pointers, size_t *missing) {
  for (struct omp_mapping *unready; (unready = try_look_up(construct, pointers, missing));)
    LT_TRY(lt_omp_table_await(construct->device, unready));
  return NULL;
}

lt_status lt_omp_hold(struct omp_construct *construct, struct omp_item *item) {
  struct omp_mapping *mapping = item->mapping;
  uintptr_t begin = (uintptr_t)item->begin;
  bool is_whole =
      mapping && (!item->size || lt_range_covers(&mapping->host, begin, begin + item->size));
  if (LT_UNLIKELY(!is_whole)) {
    /* An implicit map takes the part that is there. Copies and unmapping keep to that part too. */
    if (mapping && !(item->type & TGT_MAP_IMPLICIT) &&
        (is_entering(construct) || item->type & TGT_MAP_PRESENT))
      return lt_fail(LT_ERR_INVALID_ARGUMENT,
                     "cannot map %s: only a part of it is on the device already, as %s",
                     lt_omp_data_label(item->name, begin, item->size).text,
                     lt_omp_mapping_label(mapping).text);
    /* An update is of a section's elements, so an empty one asks for nothing. */
    if (!mapping && item->type & TGT_MAP_PRESENT && !construct->device->shares_host_memory &&
        (item->size || construct->kind != OMP_UPDATE))
      return lt_fail(LT_ERR_NOT_FOUND,
                     "%s is not on the device, as its 'present' modifier requires",
                     lt_omp_data_label(item->name, begin, item->size).text);
  }
  if (mapping) {
    mapping->users++;
    construct->holds_mappings = true;
  }
  return NULL;
}

lt_status lt_omp_hold_present(struct omp_construct *construct) {
  size_t missing;
  LT_TRY(lt_omp_look_up(construct, false, &missing));
  OMP_EACH_ITEM (item, construct)
    if (item->role == OMP_ROLE_DATA)
      LT_TRY(lt_omp_hold(construct, item));
  return NULL;
}

static void mark_arrived(struct omp_item *item) {
  if (item->attachment)
    item->attachment->has_arrived = true;
  item->attachment = NULL;
}

void lt_omp_publish(struct omp_construct *construct) {
  struct omp_table *table = &construct->device->table;
  lt_omp_table_lock(table);
  OMP_EACH_ITEM (item, construct) {
    mark_arrived(item);
    if (item->makes_mapping && item->mapping->owner == construct)
      item->mapping->owner = NULL;
  }
  lt_omp_table_unlock(table);
  lt_signal_notify(&table->released);
  construct->owns_mappings = false;
}

static void let_go(struct omp_construct *construct, struct omp_mapping *mapping,
                   struct omp_mapping **unused) {
  if (!mapping)
    return;
  if (mapping->owner == construct) {
    mapping->owner = NULL;
    if (!mapping->references && !mapping->holds && mapping->is_listed)
      lt_omp_table_unlist(&construct->device->table, mapping);
  }
  if (--mapping->users == 0 && !mapping->is_listed) {
    mapping->next = *unused;
    *unused = mapping;
  }
}

void lt_omp_release(struct omp_construct *construct) {
  if (!construct->holds_mappings)
    return;
  struct omp_table *table = &construct->device->table;
  struct omp_mapping *unused = NULL;
  lt_omp_table_lock(table);
  OMP_EACH_ITEM (item, construct) {
    mark_arrived(item);
    let_go(construct, item->mapping, &unused);
    let_go(construct, item->holder, &unused);
  }
  lt_omp_table_unlock(table);
  if (construct->owns_mappings)
    lt_signal_notify(&table->released);
  if (!unused)
    return;
  if (lt_omp_is_watched())
    lt_omp_watch_deletions(construct, unused);
  lt_omp_table_destroy(construct->device, unused);
}
