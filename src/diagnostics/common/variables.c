/* Finds a name for a construct's item in the compiler's debug information, or makes one up. */
#include "diagnostics/common/variables.h"

#include <stdio.h>

#include "diagnostics/common/statistics.h"
#include "mapping/construct.h"

enum { MAX_DESCRIPTOR_ITEMS = 8 };

/* flang names an array's descriptor, but not the following items, which hold its pointer and its
 * data. Such an item takes the name of the earlier item that contains its pointer. */
static struct lt_substring name_of(const struct lt_construct *construct,
                                   const struct lt_map_item *item) {
  struct lt_substring name = lt_source_expression(construct->source, item->name);
  uintptr_t inside = (uintptr_t)(item->pointer ? item->pointer : item->begin);
  if (item < construct->items || item >= construct->end || item->role == LT_ROLE_LITERAL)
    return name;
  for (ptrdiff_t back = 1;
       !name.length && back <= MAX_DESCRIPTOR_ITEMS && back <= item - construct->items; back++)
    if (item[-back].role == LT_ROLE_DATA &&
        inside - (uintptr_t)item[-back].begin < item[-back].size)
      name = lt_source_expression(construct->source, item[-back].name);
  return name;
}

struct lt_variable lt_variable_of_item(const struct lt_construct *construct,
                                       const struct lt_map_item *item) {
  struct lt_substring name = name_of(construct, item);
  char text[48] = "the data of a mapper";
  if (!name.length && item->argument >= 0)
    snprintf(text, sizeof text, "the construct's item %d", item->argument + 1);
  return (struct lt_variable){construct->place, name.length
                                                    ? lt_intern(name.text, (size_t)name.length)
                                                    : lt_intern_string(text)};
}
