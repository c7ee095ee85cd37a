/* Checks that a Fortran region uses only those components of a variable that are on the device.
 *
 * If a part of an implicitly mapped variable is present, OpenMP maps no more of it, and a kernel
 * that used another component would reach unrelated memory. device/fortran_components.h describes
 * what the compiler passes. */
#include <stdlib.h>
#include <string.h>

#include "device/fortran_components.h"
#include "omp/llvm/items.h"

/* Returns the space that ends the keyword in an item's name, or null. */
static char *list_in(const char *name, const char *keyword) {
  char *list = name ? strstr(name, keyword) : NULL;
  return list ? list + strlen(keyword) - 1 : NULL;
}

/* Reads " OFFSET:SIZE", and advances past it. */
static struct lt_range read_range(char **list, uintptr_t base) {
  uintptr_t begin = base + strtoull(*list, list, 10);
  return (struct lt_range){begin, begin + strtoull(*list + 1, list, 10)};
}

static char *mapped_components(const struct lt_mapping *mapping) {
  return mapping->source.record ? list_in(mapping->name, LT_MAPPED_COMPONENTS " ") : NULL;
}

static bool is_present(const struct lt_map_table *table, struct lt_range component) {
  const struct lt_mapping *mapping =
      lt_map_table_find(table, (void *)component.begin, component.end - component.begin);
  char *list = mapping ? mapped_components(mapping) : NULL;
  if (!list)
    return mapping;
  while (*list == ' ') {
    struct lt_range mapped = read_range(&list, mapping->base);
    if (mapped.begin < component.end && component.begin < mapped.end)
      return true;
  }
  return false;
}

/* `whole` is the variable, which may be an array, and `part` the first mapping in it. The caller
 * holds the table's lock. */
static lt_status check_uses(const struct lt_construct *construct, struct lt_map_item *literal,
                            struct lt_range whole, const struct lt_mapping *part) {
  struct lt_substring variable = lt_source_expression(construct->source, literal->name);
  char *list = list_in(literal->name, LT_USED_COMPONENTS " ");
  size_t type_size = list ? strtoull(list, &list, 10) : 0;
  if (!type_size || (whole.end - whole.begin) % type_size)
    return NULL;
  uintptr_t first = lt_max(part->host.begin, whole.begin);
  uintptr_t object = first - (first - whole.begin) % type_size;
  if (whole.end - whole.begin > type_size && part->host.end - first >= type_size)
    return NULL; /* a section of an array, rather than components of one element */
  uint64_t absent = 0;
  while (*list == ' ') {
    struct lt_range component = read_range(&list, object);
    unsigned long bit = strtoul(list + 1, &list, 10);
    const char *path = list + 1;
    list += strcspn(list, " ;");
    if (is_present(&construct->device->table, component))
      continue;
    if (bit >= LT_ALWAYS_USED)
      return lt_fail(LT_ERR_NOT_FOUND,
                     "the region uses '%.*s%.*s', which is not on the device, although other "
                     "components are, as %s\n  Map the variable itself before its components, or "
                     "map this component together with them.",
                     variable.length, variable.text, (int)(list - path), path,
                     lt_mapping_label(part).text);
    absent |= LT_SOME_ABSENT | 1ULL << bit;
  }
  if (absent)
    literal->base = literal->begin = (char *)absent;
  return NULL;
}

lt_status lt_omp_check_components(struct lt_construct *construct, const struct tgt_maps *maps) {
  struct lt_map_item *literal = construct->end - 1;
  struct lt_map_table *table = &construct->device->table;
  int32_t index = 0;
  while (index < literal->argument &&
         (maps->bases[index] != literal->base || !(maps->types[index] & TGT_MAP_PARAMETER)))
    index++;
  if (index == literal->argument || !literal->base || construct->device->shares_host_memory)
    return NULL;
  uintptr_t begin = (uintptr_t)maps->begins[index];
  struct lt_range whole = {begin, begin + (size_t)maps->sizes[index]};

  /* If a clause names some components too, flang does not mark the variable's item as implicit. */
  LT_EACH_ITEM (item, construct)
    if (item->argument == index)
      item->flags |= LT_MAP_IMPLICIT;

  lt_map_table_lock(table);
  const struct lt_mapping *part = lt_map_table_find(table, (void *)begin, whole.end - begin);
  bool is_partial =
      part && (!lt_range_covers(&part->host, begin, whole.end) || mapped_components(part));
  lt_status error = is_partial ? check_uses(construct, literal, whole, part) : NULL;
  lt_map_table_unlock(table);
  return error;
}
