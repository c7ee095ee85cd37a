/* Words the lines of LIBOMPTARGET_INFO. The user asked for them by name, so they are printed
 * whatever LIGHTER_LOG says. */
#include "omp/tools/info.h"

#include <stdarg.h>
#include <stdio.h>

static struct lt_source source_of(const struct lt_construct *construct) {
  return construct ? construct->source : (struct lt_source){0};
}

LT_PRINTF(3, 4)
static void print(const struct lt_map_device *device, const struct lt_construct *construct,
                  const char *format, ...) {
  char line[768];
  va_list args;
  va_start(args, format);
  vsnprintf(line, sizeof line, format, args);
  va_end(args);
  struct lt_label place = lt_source_label(source_of(construct));
  fprintf(stderr, "lighter: device %u: %s%s%s\n",
          LT_CONTAINER(device, struct omp_device, map)->number, place.text, *place.text ? ": " : "",
          line);
}

/* The table's lock is held. */
static void print_mapping(const struct lt_map_device *device, const struct lt_construct *construct,
                          const char *verb, const struct lt_mapping *mapping) {
  char counts[48] = "permanent";
  if (!mapping->is_permanent)
    snprintf(counts, sizeof counts, "references %u, holds %u", mapping->reference_count,
             mapping->hold_count);
  print(device, construct, "%s %s; %s", verb, lt_mapping_label(mapping).text, counts);
}

void lt_omp_info_table(struct omp_device *device) {
  struct lt_map_table *table = &device->map.table;
  lt_map_table_lock(table);
  print(&device->map, NULL, "the mapping table has %zu entries", table->mappings.count);
  const struct lt_mapping *mapping;
  for (uintptr_t next = 0; (mapping = lt_map_table_next(table, next)); next = mapping->host.end)
    print_mapping(&device->map, NULL, " ", mapping);
  lt_map_table_unlock(table);
}

static const char *clause_of(const struct lt_map_item *item) {
  switch ((enum lt_map_role)item->role) {
  case LT_ROLE_LITERAL:
  case LT_ROLE_PRIVATE:
    return "firstprivate";
  case LT_ROLE_ATTACH:
  case LT_ROLE_CAPTURE:
    return "attach";
  case LT_ROLE_GLOBAL:
    return "declare target";
  case LT_ROLE_DATA:
    break;
  }
  if (item->flags & LT_MAP_DELETE)
    return "delete";
  if (item->flags & LT_MAP_TO)
    return item->flags & LT_MAP_FROM ? "tofrom" : "to";
  return item->flags & LT_MAP_FROM ? "from" : "alloc";
}

void lt_omp_info_items(const struct lt_construct *construct) {
  static const char *const kinds[] = {"", "target", "enter data", "exit data", "update"};
  ptrdiff_t count = construct->end - construct->items;
  print(construct->device, construct, "%s with %td item%s", kinds[construct->kind], count,
        count == 1 ? "" : "s");
  LT_EACH_ITEM (item, construct)
    print(construct->device, construct, "  %s: %s%s", clause_of(item),
          lt_map_item_label(construct, item).text,
          item->flags & LT_MAP_IMPLICIT ? ", implicitly" : "");
}

void lt_omp_info_counts(uint32_t bits, const struct lt_construct *construct) {
  LT_EACH_ITEM (item, construct) {
    const struct lt_mapping *mapping = item->mapping;
    if (item->role != LT_ROLE_DATA)
      continue;
    if (!mapping) {
      if (item->begin && bits & OMP_INFO_ABSENT)
        print(construct->device, construct, "not mapped: %s",
              lt_map_item_label(construct, item).text);
    } else if (mapping->owner != construct) {
      if (bits & OMP_INFO_FOUND)
        print_mapping(construct->device, construct, "found", mapping);
    } else if (bits & OMP_INFO_CHANGED) {
      bool stays = mapping->reference_count || mapping->hold_count;
      print_mapping(construct->device, construct, stays ? "mapping" : "unmapping", mapping);
    }
  }
}

void lt_omp_info_copy(const struct lt_data_event *event) {
  struct lt_source source = source_of(event->construct);
  const void *name = event->item ? event->item->name : NULL;
  if (event->kind == LT_DATA_TO_DEVICE && event->from)
    print(event->to_device, event->construct, "copying %s to the device at %p",
          lt_data_label(source, name, (uintptr_t)event->from, event->size).text, event->to);
  if (event->kind == LT_DATA_FROM_DEVICE)
    print(event->from_device, event->construct, "copying %s from the device at %p",
          lt_data_label(source, name, (uintptr_t)event->to, event->size).text, event->from);
}

void lt_omp_info_launch(const struct lt_construct *construct, const struct lt_symbol *kernel,
                        const struct lt_launch *launch) {
  if (lt_device_is_cpu(construct->device->core))
    print(construct->device, construct, "launching %s", kernel->name);
  else
    print(construct->device, construct, "launching %s with %ux%ux%u teams of %ux%ux%u threads",
          kernel->name, launch->groups[0], launch->groups[1], launch->groups[2], launch->items[0],
          launch->items[1], launch->items[2]);
}
