/* Makes room for a construct's items and their strided sections. */
#include "mapping/construct.h"

#include <stdlib.h>
#include <string.h>

bool lt_construct_grow(struct lt_construct *construct) {
  bool is_inline = construct->items == construct->inline_items;
  size_t count = construct->capacity;
  struct lt_map_item *items =
      realloc(is_inline ? NULL : construct->items, 2 * count * sizeof *items);
  if (!items)
    return false;
  if (is_inline)
    memcpy(items, construct->inline_items, sizeof construct->inline_items);
  construct->items = items;
  construct->end = items + count;
  construct->capacity = 2 * count;
  return true;
}

struct lt_section *lt_construct_add_section(struct lt_construct *construct) {
  struct lt_section *section = calloc(1, sizeof *section);
  if (section) {
    section->next = construct->sections;
    construct->sections = section;
  }
  return section;
}
