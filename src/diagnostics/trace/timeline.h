/* The timeline, in Chrome's format. It goes to its file piece by piece, and the file is complete
 * JSON after each. The ledger's lock is held for all but lt_trace_host; without LIGHTER_TRACE they
 * do nothing. */
#pragma once
#include "diagnostics/common/statistics.h"

struct lt_trace_event {
  const char *category, *name;
  const struct lt_place *place;   /* or null */
  const struct lt_device *device; /* or null */
  uint64_t began, ended;
  size_t bytes;
  const uint32_t *groups, *items; /* three of each, or null */
  bool is_unfinished;
};

void lt_trace_start(void);

/* Names a new row for a queue, and gives its number. */
uint64_t lt_trace_add_row(const struct lt_device *device);

/* Row 0 is the calling thread's. */
void lt_trace_add(uint64_t row, const struct lt_trace_event *event);

/* Adds to the calling thread's row an event that ends now. */
void lt_trace_host(struct lt_trace_event event);

void lt_trace_finish(void);
