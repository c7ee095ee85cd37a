/* Pins an application's own memory, so that devices can copy it without the host's help. Any thread
 * may call. Ranges are counted for each platform, and need not be aligned. */
#pragma once
#include "core/device/device.h"

/* A range inside one that is pinned becomes another user of that one. A partial overlap gives
 * LT_ERR_INVALID_ARGUMENT. `owner` is a front end's mark, for lt_unpin_all. */
LT_API lt_status lt_pin(struct lt_device *device, void *address, size_t size, const void *owner);

/* Where the device's kernels find a byte that lt_pin has pinned. Any other address stays as it is.
 * Never waits for a driver. */
LT_API void *lt_pinned_alias(const struct lt_device *device, const void *address);

/* Drops one user of the pinned range that holds `address`, which may be an alias. After the last,
 * waits for queued work. */
LT_API lt_status lt_unpin(struct lt_device *device, void *address, const void *owner);

/* Drops all the owner's uses. Ranges that others use too stay pinned. */
LT_API void lt_unpin_all(const void *owner);

/* How many of the bytes come before the first page that lt_pin has pinned for the device's
 * platform. Never waits for a driver. */
LT_API size_t lt_bytes_before_pinned(const struct lt_device *device, const void *address,
                                     size_t size);

/* How many bytes from `address` on the open GPU can copy in one piece without the host's help,
 * whoever pinned them; 0 for pageable memory. */
LT_API size_t lt_pinned_extent(const struct lt_device *device, const void *address);

/* Such memory is the host's, and its driver may know one range of it as several. */
static inline bool lt_is_pinned(const struct lt_device *device, const void *address) {
  return !lt_bytes_before_pinned(device, address, 1);
}
