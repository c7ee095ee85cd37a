/* Merges the many small copies of one construct, such as a mapper makes, into a few for a GPU. */
#pragma once
#include "core/queue/queue.h"

enum { OMP_LARGEST_PIECE = 4096 };

struct omp_piece {
  char *device;
  char *host; /* null to upload `value` */
  uint64_t value;
  const void *allocation; /* the same for pieces that one copy of the driver's can span */
  uint32_t size;
  uint32_t slack; /* unused bytes after it on the device, which an upload may overwrite */
  size_t order;   /* the batch's */
};

/* Starts as zeros. All its pieces go the same way. */
struct omp_batch {
  struct omp_piece *pieces;
  size_t count, capacity;
  bool is_upload;
};

/* The host's memory has to stay as it is until the flush. */
lt_status lt_omp_batch_add(struct omp_batch *batch, struct omp_piece piece);

/* Makes the copies, waits for the borrowed queue, and empties the batch even on failure. Where
 * uploads overlap, the last that was added wins. */
lt_status lt_omp_batch_flush(struct omp_batch *batch, struct lt_queue *queue);

void lt_omp_batch_free(struct omp_batch *batch);
