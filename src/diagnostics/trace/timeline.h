/* Writes the trace: a timeline in Chrome's Trace Event format, with a row for each thread and each
 * queue. It goes to its file in pieces, and the file is valid JSON after each piece. A call may
 * block on that file; if writing fails, an error is logged and the trace ends.
 *
 * The caller holds the statistics lock for all but lt_trace_host. An event's strings and arrays
 * are read during the call. Without LIGHTER_TRACE nothing is written. */
#pragma once
#include "diagnostics/common/statistics.h"

struct lt_trace_event {
  const char *category, *name;
  const struct lt_place *place;   /* or null */
  const struct lt_device *device; /* or null */
  uint64_t began, ended;          /* on the clock of lt_clock_now */
  size_t bytes;
  const uint32_t *groups, *items; /* a kernel's grid and block, three numbers each; or null */
  bool is_unfinished;
};

/* Opens the file, so that the user hears early if that fails. */
void lt_trace_start(void);

/* Adds a row for a queue of the device, and returns its number. */
uint64_t lt_trace_add_row(const struct lt_device *device);

/* A `row` of 0 means the calling thread's. */
void lt_trace_add(uint64_t row, const struct lt_trace_event *event);

/* Takes the lock, and adds an event that ends now to the calling thread's row. */
void lt_trace_host(struct lt_trace_event event);

/* Writes what is buffered, and tells the user where the file is. Later events are dropped. */
void lt_trace_finish(void);

/* Removes what an interrupted call had added of its event. */
void lt_trace_drop_partial_event(void);
