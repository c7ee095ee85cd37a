/* Implements the set of targets as an array that is kept in the order of the table of vendors. */
#include "cli/compile/targets.h"

#include <stdlib.h>
#include <string.h>

static const char *name_of(const struct lt_vendor *vendor, const struct lt_target *architecture) {
  return vendor->is_host ? HOST_TARGET_NAME
                         : string_format("%s", lt_target_name(architecture).text);
}

/* Returns targets->count if there is no such target. */
static size_t index_of(const struct targets *targets, const char *name) {
  size_t i = 0;
  while (i < targets->count && strcmp(targets->items[i].name, name) != 0)
    i++;
  return i;
}

void targets_add(struct targets *targets, const struct lt_target *architecture) {
  const struct lt_vendor *vendor = lt_vendor_of(architecture->family);
  const char *name = vendor ? name_of(vendor, architecture) : NULL;
  if (!name || index_of(targets, name) < targets->count)
    return;
  struct target *items = keep_until_exit(calloc(targets->count + 1, sizeof *items));
  size_t count = 0;
  for (size_t v = 0; lt_vendor_at(v); v++) {
    for (size_t i = 0; i < targets->count; i++)
      if (targets->items[i].vendor == lt_vendor_at(v))
        items[count++] = targets->items[i];
    if (vendor == lt_vendor_at(v))
      items[count++] = (struct target){vendor, *architecture, name};
  }
  *targets = (struct targets){items, count, targets->origin};
}

void targets_remove(struct targets *targets, const struct lt_target *architecture) {
  const struct lt_vendor *vendor = lt_vendor_of(architecture->family);
  if (!vendor)
    return;
  size_t removed = index_of(targets, name_of(vendor, architecture));
  struct targets rest = {.origin = targets->origin};
  for (size_t i = 0; i < targets->count; i++)
    if (i != removed)
      targets_add(&rest, &targets->items[i].architecture);
  *targets = rest;
}

bool targets_have_vendor(const struct targets *targets, const struct lt_vendor *vendor) {
  for (size_t i = 0; i < targets->count; i++)
    if (targets->items[i].vendor == vendor)
      return true;
  return false;
}

bool targets_have_gpu(const struct targets *targets) {
  for (size_t i = 0; i < targets->count; i++)
    if (!targets->items[i].vendor->is_host)
      return true;
  return false;
}

struct strings targets_names(const struct targets *targets, const struct lt_vendor *vendor) {
  struct strings names = {0};
  for (size_t i = 0; i < targets->count; i++)
    if (!vendor || targets->items[i].vendor == vendor)
      strings_add(&names, targets->items[i].name);
  return names;
}

const char *targets_join(const struct targets *targets, const struct lt_vendor *vendor) {
  struct strings names = targets_names(targets, vendor);
  return strings_join(&names, ",");
}

const char *targets_triples_option(const struct targets *targets) {
  struct strings triples = {0};
  for (size_t i = 0; i < targets->count; i++)
    if (!strings_contain(&triples, targets->items[i].vendor->triple))
      strings_add(&triples, targets->items[i].vendor->triple);
  return string_format("-fopenmp-targets=%s", strings_join(&triples, ","));
}

const struct lt_vendor *vendor_of_triple(const char *triple) {
  const char *first_part = string_format("%.*s-", (int)strcspn(triple, "-"), triple);
  const struct lt_vendor *vendor;
  for (size_t i = 0; (vendor = lt_vendor_at(i)); i++)
    if (string_starts_with(vendor->triple, first_part))
      return vendor;
  return NULL;
}

size_t vendor_count(void) {
  size_t count = 0;
  while (lt_vendor_at(count))
    count++;
  return count;
}
