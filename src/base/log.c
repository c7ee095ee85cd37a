/* Filters log messages by LIGHTER_LOG, formats them and passes them to the sink. */
#include "base/log.h"

#include <stdarg.h>
#include <stdlib.h>

#include "base/settings.h"
#include "base/text.h"

void lt_log(enum lt_log_level level, const char *format, ...) {
  lt_log_sink sink = lt_log_get_sink();
  if (!sink || level > lt_settings()->log_level)
    return;
  struct lt_message message;
  va_list args;
  va_start(args, format);
  sink(level, lt_message_format(&message, format, args));
  va_end(args);
  free(message.whole);
}
