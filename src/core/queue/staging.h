/* Speeds up large copies between pageable memory and a GPU. The driver moves those through one
 * pinned buffer on one thread, at a fraction of the link's speed. Here several threads each
 * double-buffer a part of the copy. Any thread may call. */
#pragma once
#include "backends/backend.h"
#include "base/fork.h"

struct lt_device;
struct lt_copy;

/* If the driver can copy pageable memory, one smaller copy would not repay pinning the buffers.
 * Copies of a few MiB do, once they have come to LT_STAGING_PAYBACK. */
#define LT_STAGING_THRESHOLD (8 * LT_MIB)
#define LT_STAGING_PAYBACK (128 * LT_MIB)

/* Each device has one of these. It starts as zeros. Copiers are created when a copy needs them, and
 * are kept for the life of the process. */
struct lt_staging {
  struct lt_fork_lock lock;
  struct lt_copier *idle;
  unsigned copiers;           /* idle or in use */
  atomic_size_t medium_bytes; /* the total of those copies of a few MiB */
};

/* Whether staging a copy is faster than leaving it to a driver that can copy pageable memory. Call
 * it once for each copy. */
bool lt_staging_pays(struct lt_device *device, size_t size);

/* One end of the copy must be the open `device`, and the other pageable memory. Sets *staged and
 * blocks until the copy is done or, if no buffers are available, clears *staged and copies nothing.
 * The copy uses streams of its own, so it is not ordered with any queue. After a failure the
 * destination may be partly written, but no transfer is still running. */
lt_status lt_staging_copy(struct lt_device *device, const struct lt_copy *copy, bool *staged);
