/* Finds copies and mappings that repeat earlier ones, and adds them to the `redundant` totals of
 * their counters. The profile lists them as waste. Any thread may call, unless it holds the
 * statistics lock. Without LIGHTER_PROFILE these functions do nothing. */
#pragma once
#include "core/queue/queue.h"
#include "diagnostics/common/statistics.h"

/* An upload or a download, as the counter's kind says. */
struct lt_host_copy {
  struct lt_counter *counter; /* null if there is no copy to note */
  struct lt_queue *queue;     /* null if the copy has finished when its call returns */
  const void *host;
  const void *on_device; /* null for mapped data, which is the same data at any device address */
  size_t size;
};

/* Call this before submitting an upload, and after submitting a download. It reads the host's bytes
 * in order with the queue's other work, so on a borrowed queue it may block. `copy` need not
 * outlive the call. */
void lt_redundancy_note_copy(const struct lt_host_copy *copy);

/* Call this when a construct has made a new mapping of that range. */
void lt_redundancy_note_mapping(struct lt_counter *counter, const void *host, size_t size);
