/* Finds transfers and mappings that the program could do without, and marks them in their tallies.
 * Any thread may call. Without LIGHTER_PROFILE these do nothing. */
#pragma once
#include "core/queue/queue.h"
#include "diagnostics/common/statistics.h"

struct lt_exchange {
  struct lt_tally *tally; /* null if there is nothing to look at */
  struct lt_queue *queue; /* null if the copy is over when its call returns */
  const void *host;
  const void *on_device; /* null for a mapping, which stands for the same data wherever it is */
  size_t size;
};

/* Goes before an upload is submitted, and after a download. */
void lt_waste_look_at(const struct lt_exchange *exchange);

void lt_waste_note_mapping(struct lt_tally *tally, const void *host, size_t size);
