/* Implements growing strings. Each keeps spare room for LT_TEXT_CUT, so that it can always say when
 * memory has run out. */
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(struct lt_text *text, size_t size) {
  if (size <= text->capacity)
    return true;
  size_t capacity = lt_max(size, 2 * text->capacity);
  char *data = realloc(text->data, capacity);
  if (!data)
    return false;
  text->data = data;
  text->capacity = capacity;
  return true;
}

void lt_text_add(struct lt_text *text, const char *format, ...) {
  if (!text || text->is_cut)
    return;
  va_list args;
  va_start(args, format);
  int length = vsnprintf(NULL, 0, format, args);
  va_end(args);
  if (length < 0)
    return;
  text->is_cut = !reserve(text, text->length + (size_t)length + sizeof LT_TEXT_CUT);
  if (text->is_cut) {
    if (text->data)
      memcpy(text->data + text->length, LT_TEXT_CUT, sizeof LT_TEXT_CUT);
    return;
  }
  va_start(args, format);
  vsnprintf(text->data + text->length, (size_t)length + 1, format, args);
  va_end(args);
  text->length += (size_t)length;
}

void lt_text_free(struct lt_text *text) {
  free(text->data);
  *text = (struct lt_text){0};
}

const char *lt_message_format(struct lt_message *message, const char *format, va_list args) {
  va_list again;
  va_copy(again, args);
  size_t length = (size_t)vsnprintf(message->start, sizeof message->start, format, args);
  if (length < sizeof message->start || vasprintf(&message->whole, format, again) < 0)
    message->whole = NULL;
  va_end(again);
  return message->whole ? message->whole : message->start;
}
