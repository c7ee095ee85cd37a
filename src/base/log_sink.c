/* Holds the current log sink, and the sink for standard error. It is apart from log.c, which reads
 * the settings, so that settings.c can warn through it. */
#include "base/log.h"

#include <stdatomic.h>
#include <stdio.h>

static _Atomic(lt_log_sink) current_sink;

void lt_log_set_sink(lt_log_sink sink) { atomic_store(&current_sink, sink); }
lt_log_sink lt_log_get_sink(void) { return atomic_load(&current_sink); }

void lt_log_default_to_stderr(void) {
  lt_log_sink none = NULL;
  atomic_compare_exchange_strong(&current_sink, &none, lt_log_to_stderr);
}

void lt_log_to_stderr(enum lt_log_level level, const char *message) {
  const char *label = level == LT_LOG_ERROR ? "error: " : level == LT_LOG_WARN ? "warning: " : "";
  fprintf(stderr, "lighter: %s%s\n", label, message);
}
