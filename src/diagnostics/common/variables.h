/* How reports name a piece of the program's data. */
#pragma once
#include "diagnostics/common/places.h"

struct lt_construct;
struct lt_map_item;

/* A variable, and the construct or call that uses it. Both pointers are interned. */
struct lt_variable {
  const struct lt_place *place;

  /* An expression such as "a[0:n]", a routine's name, or a description that begins with "the ". A
   * finding puts all but a description in quotes. */
  const char *name;
};

/* Returns the item as its clause spells it or, without debug information, a description of it. Any
 * thread may call, unless it holds the statistics lock. */
struct lt_variable lt_variable_of_item(const struct lt_construct *construct,
                                       const struct lt_map_item *item);
