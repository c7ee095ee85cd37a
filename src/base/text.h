/* Builds strings of any length, piece by piece. A text belongs to one thread at a time. */
#pragma once
#include "base/base.h"
#include <stdarg.h>
#include <stdbool.h>

/* A text starts as {0}, and its owner calls lt_text_free. If memory runs out, later pieces are
 * dropped and the text ends with LT_TEXT_CUT. */
struct lt_text {
  char *data;
  size_t length, capacity;
  bool is_cut;
};

#define LT_TEXT_CUT " (out of host memory)"

/* Appends formatted text. With a null `text` it does nothing, so a caller that wants no explanation
 * can pass null and pay for no formatting. */
LT_API LT_PRINTF(2, 3) void lt_text_add(struct lt_text *text, const char *format, ...);

/* Returns the string, which is never null and is valid until the text next changes. */
static inline const char *lt_text_get(const struct lt_text *text) {
  return text->data ? text->data : text->is_cut ? LT_TEXT_CUT : "";
}

/* Leaves the text empty, and ready for reuse. */
LT_API void lt_text_free(struct lt_text *text);

/* Storage for a message that must be reported even if memory has run out. In that case the message
 * is cut to what fits in `start`. */
struct lt_message {
  char start[1024];
  char *whole; /* null, or for the caller to free */
};

/* Formats into `message`, which need not be initialised, and returns a string that points into
 * it. */
LT_PRINTF(2, 0)
const char *lt_message_format(struct lt_message *message, const char *format, va_list args);

/* Returns the string's 64-bit FNV-1a hash. */
static inline uint64_t lt_text_hash(const char *text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (; *text; text++)
    hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
  return hash;
}
