/* Large copies between pageable memory and a GPU. The driver moves those through one pinned buffer
 * on one thread, at a fraction of the link's speed; here several threads each keep two buffers
 * going. */
#pragma once
#include "backends/backend.h"
#include "base/fork.h"

struct lt_device;
struct lt_copy;

/* Smaller copies would not repay pinning the buffers, if the driver can do them. */
#define LT_STAGING_THRESHOLD (8 * LT_MIB)

/* Part of a device. Starts as zeros, and holds nothing until a copy needs it. */
struct lt_staging {
  struct lt_fork_lock lock;
  struct lt_copier *idle;
  unsigned copiers;
};

/* One end of the copy is `device`, and the other is pageable memory. Sets *staged and blocks until
 * the copy is done; or, if no buffers can be had, clears *staged and copies nothing. */
lt_status lt_staging_copy(struct lt_device *device, const struct lt_copy *copy, bool *staged);
