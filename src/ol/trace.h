/* With OFFLOAD_TRACE set, each call writes a line to standard error. Any thread may call. */
#pragma once
#include "ol/argument.h"

/* Starts true, and is cleared when the first call finds that the setting is off. */
extern atomic_bool lt_ol_trace_may_be_on;

static inline bool lt_ol_may_trace(void) {
  return LT_UNLIKELY(atomic_load_explicit(&lt_ol_trace_may_be_on, memory_order_relaxed));
}

/* Describes a call that has ended, if tracing is on. `location` may be null. */
LT_COLD void lt_ol_trace(const char *function, const struct lt_ol_argument *arguments, size_t count,
                         lt_status outcome, const ol_code_location_t *location);
