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
  if (copy) {
    *copy = *error;
    copy->text = memcpy(copy + 1, error->text, size);
  }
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
        found->is_bad_access == error->is_bad_access && !strcmp(found->text, error->text))
      return found;
  }
  return NULL;
}

/* Stores an error that is like `error`, but has this text. */
LT_PRINTF(2, 0) static lt_status store(struct lt_error error, const char *format, va_list args) {
  char text[MAX_TEXT];
  vsnprintf(text, sizeof text, format, args);
  error.text = text;
  lt_status shared = intern(&error);
  if (shared)
    return shared;
  struct ring_entry *entry =
      &overflow[error.code].entries[atomic_fetch_add(&overflow[error.code].next, 1) % RING_SIZE];
  error.text = memcpy(entry->text, text, strlen(text) + 1); /* the last byte is always NUL */
  entry->error = error;
  return &entry->error;
}

lt_status lt_fail(enum lt_error_code code, const char *format, ...) {
  va_list args;
  va_start(args, format);
  lt_status error = store((struct lt_error){.code = code}, format, args);
  va_end(args);
  return error;
}

lt_status lt_error_reword(lt_status cause, const char *format, ...) {
  va_list args;
  va_start(args, format);
  lt_status error = store(*cause, format, args);
  va_end(args);
  return error;
}

lt_status lt_error_wrap(lt_status cause, const char *format, ...) {
  char context[MAX_TEXT / 2];
  va_list args;
  va_start(args, format);
  vsnprintf(context, sizeof context, format, args);
  va_end(args);
  return lt_error_reword(cause, "%s: %s", context, cause->text);
}

lt_status lt_error_with_remedy(lt_status error, const char *remedy) {
  struct lt_error changed = *error;
  changed.remedy = remedy;
  return lt_error_reword(&changed, "%s", error->text);
}

lt_status lt_error_as_bad_access(lt_status error) {
  struct lt_error changed = *error;
  changed.is_bad_access = true;
  return lt_error_reword(&changed, "%s", error->text);
}

lt_status lt_error_keep(lt_status error) {
  if ((uintptr_t)error - (uintptr_t)overflow >= sizeof overflow)
    return error;
  lt_status kept = copy_to_heap(error);
  return kept ? kept : error;
}
