/* What one construct works with on a device: a queue, and memory that is kept from one to the next.
 *
 * On a GPU each copy costs microseconds however small it is. So whatever lasts only as long as one
 * kernel goes into the lane's scratch memory, which has a pinned mirror on the host: copies to and
 * from it touch the mirror, and one transfer each way moves them all. */
#pragma once
#include "mapping/batch.h"
#include "omp/common/device.h"

enum { OMP_SCRATCH_BYTES = 64 << 10 };

struct omp_lane {
  struct omp_lane *next;
  struct lt_device *core;
  struct lt_queue *queue;

  struct lt_block scratch, mirror;
  size_t used;
  struct lt_range unsent, wanted; /* offsets in both; empty if end is 0 */

  struct lt_block workspace;

  size_t small_copies; /* that this construct has asked for */
  struct omp_batch batch;
};

lt_status lt_omp_lane_borrow(struct omp_device *device, struct omp_lane **out);

/* Its queue has been waited for. */
void lt_omp_lane_return(struct omp_device *device, struct omp_lane *lane);

/* Makes the scratch memory, if the device is a GPU and there is room on it. */
void lt_omp_lane_prepare(struct omp_lane *lane);

static inline size_t lt_omp_lane_room(const struct omp_lane *lane) {
  return lane->mirror.address ? OMP_SCRATCH_BYTES - lane->used : 0;
}

/* What lt_omp_lane_take uses up at most. */
static inline size_t lt_omp_lane_cost(size_t size) { return size + LT_ALIGNMENT; }

/* Scratch memory, aligned as a block of that size would be, or null if there is no room. */
char *lt_omp_lane_take(struct omp_lane *lane, size_t size);

/* Memory for the next kernel alone, whose contents do not matter. */
lt_status lt_omp_lane_workspace(struct omp_lane *lane, size_t size, char **out);

/* Queues a copy. With `transient`, the host's bytes need to last only for the call. */
lt_status lt_omp_lane_upload(struct omp_lane *lane, char *to, const void *from, size_t size,
                             bool transient);

/* Queues a copy; from scratch memory, takes what lt_omp_lane_fetch brought. */
lt_status lt_omp_lane_download(struct omp_lane *lane, void *to, const char *from, size_t size);

/* Queues the transfer of all that was uploaded to scratch memory. */
lt_status lt_omp_lane_send(struct omp_lane *lane);

/* Notes a range that will be downloaded, if it is scratch memory; queues their transfer. */
void lt_omp_lane_want(struct omp_lane *lane, const char *address, size_t size);
lt_status lt_omp_lane_fetch(struct omp_lane *lane);
