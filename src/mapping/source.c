/* Words source locations and the names of data for messages. */
#include "mapping/source.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/text.h"

enum { LONGEST_PATH = 160, LONGEST_NAME = 100 };

struct lt_label lt_source_label(struct lt_source source) {
  struct lt_label label = {""};
  struct lt_location at = lt_source_location(source);
  int cut = at.file.length > LONGEST_PATH ? at.file.length - LONGEST_PATH : 0;
  if (at.file.length)
    snprintf(label.text, sizeof label.text, "%s%.*s:%u", cut ? "..." : "", at.file.length - cut,
             at.file.text + cut, at.line);
  return label;
}

struct lt_label lt_data_label(struct lt_source source, const void *name, uintptr_t begin,
                              size_t size) {
  struct lt_label label;
  struct lt_substring expression = lt_source_expression(source, name);
  int length = expression.length < LONGEST_NAME ? expression.length : LONGEST_NAME;
  snprintf(label.text, sizeof label.text, "%s%.*s%s%zu bytes at 0x%" PRIxPTR " to 0x%" PRIxPTR "%s",
           length ? "'" : "", length, expression.text, length ? "' (" : "the ", size, begin,
           begin + size, length ? ")" : "");
  return label;
}

void lt_source_warn(struct lt_source source, const char *format, ...) {
  struct lt_message message;
  va_list args;
  va_start(args, format);
  const char *text = lt_message_format(&message, format, args);
  va_end(args);
  struct lt_label place = lt_source_label(source);
  lt_log(LT_LOG_WARN, "%s%s%s", place.text, *place.text ? ": " : "", text);
  free(message.whole);
}
