/* Merges the many small copies of one construct, such as a mapper makes, into a few for a GPU. A
 * batch belongs to one thread. */
#pragma once
#include "core/queue/queue.h"

enum { LT_LARGEST_BATCHED_COPY = 4096 };

struct lt_batched_copy {
  char *device;
  char *host; /* null to upload `value` */
  uint64_t value;
  const void *allocation; /* the same for all that one copy by the driver may span */
  uint32_t size;
  uint32_t slack; /* unused bytes after it on the device, which an upload may overwrite */
  size_t order;   /* set by lt_copy_batch_add */
};

/* Starts as zeros. All its copies go the same way. */
struct lt_copy_batch {
  struct lt_batched_copy *pieces;
  size_t count, capacity;
  bool is_upload;
};

/* The host's memory has to stay as it is until the flush. A failure leaves the batch unchanged. */
lt_status lt_copy_batch_add(struct lt_copy_batch *batch, struct lt_batched_copy piece);

/* Makes the copies and synchronises the borrowed queue. Where uploads overlap, the last that was
 * added wins. The batch is empty afterwards, even after a failure. */
lt_status lt_copy_batch_flush(struct lt_copy_batch *batch, struct lt_queue *queue);

/* Empties the batch without copying. */
void lt_copy_batch_free(struct lt_copy_batch *batch);
