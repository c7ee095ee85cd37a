/* Interns and formats places, and derives them from return addresses and kernels' symbols. Those
 * two are slow, so their results are cached in the statistics' table. */
#include "diagnostics/common/places.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnostics/common/statistics.h"
#include "image/contents/readable.h"

atomic_bool lt_lacks_debug_information;

const struct lt_place *lt_place_intern(const struct lt_place *place) {
  static const struct lt_place unknown;
  const struct lt_place *copy = lt_intern_bytes(LT_NAMESPACE_PLACES, place, sizeof *place);
  return copy ? copy : &unknown;
}

/* Returns "solver+0x1a2b", whose offset addr2line accepts, or null. */
static const char *describe_code(const void *caller) {
  Dl_info info;
  struct link_map *object;
  if (!caller || !dladdr1(caller, &info, (void **)&object, RTLD_DL_LINKMAP))
    return NULL;
  char text[200];
  snprintf(text, sizeof text, "%.160s+0x%" PRIxPTR,
           *object->l_name ? basename(object->l_name) : program_invocation_short_name,
           (uintptr_t)caller - 1 - object->l_addr);
  return lt_intern_string(text);
}

const struct lt_place *lt_place_of_caller(const void *caller) {
  lt_statistics_lock();
  _Atomic(const struct lt_place *) *slot =
      lt_statistics_slot(LT_NAMESPACE_CALLERS, (const void *)&caller, sizeof caller, sizeof *slot);
  lt_statistics_unlock();
  const struct lt_place *place = slot ? *slot : NULL;
  if (!place)
    place = lt_place_intern(&(struct lt_place){.code = describe_code(caller)});
  if (slot)
    *slot = place;
  return place;
}

struct lt_place_text lt_place_text(const struct lt_place *place, bool with_folder) {
  enum { MAX_PATH_LENGTH = 280 };
  struct lt_place_text out;
  if (place->file) {
    const char *file = with_folder ? place->file : basename(place->file);
    size_t cut = strlen(file) - lt_min(strlen(file), MAX_PATH_LENGTH);
    snprintf(out.text, sizeof out.text, "%s%s:%u", cut ? "..." : "", file + cut,
             (unsigned)place->line);
  } else {
    snprintf(out.text, sizeof out.text, "%s", place->code ? place->code : "");
  }
  return out;
}

struct lt_place_text lt_place_suffix(const struct lt_place *place) {
  struct lt_place_text bare = lt_place_text(place, false), out;
  snprintf(out.text, sizeof out.text, "%s%.300s", *bare.text ? " at " : "", bare.text);
  return out;
}

struct lt_symbol_description lt_symbol_describe(const char *symbol) {
  struct lt_symbol_description found = {0};
  lt_statistics_lock();
  struct lt_symbol_description *slot =
      lt_statistics_slot(LT_NAMESPACE_SYMBOLS, symbol, strlen(symbol), sizeof *slot);
  if (slot)
    found = *slot;
  lt_statistics_unlock();
  if (found.name)
    return found;
  struct lt_demangled readable = lt_demangle(symbol);
  found.name = lt_intern_string(readable.name ? readable.name : symbol);
  free(readable.name);
  if (readable.line) {
    struct lt_text text = {0};
    lt_text_add(&text, "%s:%u", found.name, readable.line);
    found.place = lt_place_intern(
        &(struct lt_place){.code = lt_intern_string(lt_text_get(&text)), .line = readable.line});
    lt_text_free(&text);
  }
  lt_statistics_lock();
  if (slot)
    *slot = found;
  lt_statistics_unlock();
  return found;
}
