/* Stores errors. Equal errors are interned in a lock-free hash set. When that is full they go to a
 * fixed ring, so that the memory used is bounded. */
#include "base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum { MAX_TEXT = 1024, INTERNED_SLOTS = 4096, MAX_PROBES = 32, RING_SIZE = 64 };

const struct lt_error lt_no_host_memory = {.code = LT_ERR_OUT_OF_RESOURCES,
                                           .text = "out of host memory"};

/* A hash set that only grows. */
static _Atomic(lt_status) interned[INTERNED_SLOTS];

/* A ring for each code, for when the set has no room. Its pages stay untouched until then. */
static struct {
  atomic_uint next;
  struct ring_entry {
    struct lt_error error;
    char text[MAX_TEXT];
  } entries[RING_SIZE];
} overflow[LT_ERR_END];

static struct lt_error *copy_to_heap(const struct lt_error *error) {
  size_t size = strlen(error->text) + 1;
  struct lt_error *copy = malloc(sizeof *copy + size);
  if (copy)
    *copy = (struct lt_error){error->code, memcpy(copy + 1, error->text, size), error->remedy};
  return copy;
}

/* Returns null if the set, or the heap, has no room. */
static lt_status intern(const struct lt_error *error) {
  size_t first = lt_text_hash(error->text) + error->code;
  for (size_t probe = 0; probe < MAX_PROBES; probe++) {
    _Atomic(lt_status) *slot = &interned[(first + probe) % INTERNED_SLOTS];
    lt_status found = atomic_load(slot);
    if (!found) {
      struct lt_error *fresh = copy_to_heap(error);
      if (!fresh || atomic_compare_exchange_strong(slot, &found, fresh))
        return fresh;
      free(fresh);
    }
    if (found->code == error->code && found->remedy == error->remedy &&
        !strcmp(found->text, error->text))
      return found;
  }
  return NULL;
}

LT_PRINTF(3, 0)
static lt_status store(enum lt_error_code code, const char *remedy, const char *format,
                       va_list args) {
  char text[MAX_TEXT];
  vsnprintf(text, sizeof text, format, args);
  lt_status error = intern(&(struct lt_error){code, text, remedy});
  if (error)
    return error;
  struct ring_entry *entry =
      &overflow[code].entries[atomic_fetch_add(&overflow[code].next, 1) % RING_SIZE];
  memcpy(entry->text, text, strlen(text) + 1); /* the last byte is never anything but NUL */
  entry->error = (struct lt_error){code, entry->text, remedy};
  return &entry->error;
}

LT_PRINTF(3, 4)
static lt_status fail_with_remedy(enum lt_error_code code, const char *remedy, const char *format,
                                  ...) {
  va_list args;
  va_start(args, format);
  lt_status error = store(code, remedy, format, args);
  va_end(args);
  return error;
}

lt_status lt_fail(enum lt_error_code code, const char *format, ...) {
  va_list args;
  va_start(args, format);
  lt_status error = store(code, NULL, format, args);
  va_end(args);
  return error;
}

lt_status lt_error_wrap(lt_status cause, const char *format, ...) {
  char context[MAX_TEXT / 2];
  va_list args;
  va_start(args, format);
  vsnprintf(context, sizeof context, format, args);
  va_end(args);
  return fail_with_remedy(cause->code, cause->remedy, "%s: %s", context, cause->text);
}

lt_status lt_error_with_remedy(lt_status error, const char *remedy) {
  return fail_with_remedy(error->code, remedy, "%s", error->text);
}

lt_status lt_error_keep(lt_status error) {
  if ((uintptr_t)error - (uintptr_t)overflow >= sizeof overflow)
    return error;
  lt_status kept = copy_to_heap(error);
  return kept ? kept : error;
}
