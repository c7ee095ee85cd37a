/* The record of which host pages lt_memory_pin has pinned, which every copy consults. Any thread
 * may call. The functions take only the platform's `spans_lock`, so none waits for a pin that is
 * under way.
 */
#pragma once
#include "core/device/device.h"

/* Returns the address at which the device's kernels reach a byte that lt_memory_pin has pinned. Any
 * other address is returned unchanged. */
LT_API void *lt_pinned_alias(const struct lt_device *device, const void *address);

/* Returns how many of the `size` bytes at `address` come before the first page that lt_memory_pin
 * has pinned for the device's platform. */
LT_API size_t lt_pinned_distance(const struct lt_device *device, const void *address, size_t size);

/* Returns how many bytes from `address` on the device can copy in one piece without the host's
 * help, whoever pinned them; 0 for pageable memory. The device must be an open GPU, since this may
 * ask its driver. */
LT_API size_t lt_pinned_extent(const struct lt_device *device, const void *address);

/* Whether lt_memory_pin has pinned the page. If so, it is host memory, and the driver may know one
 * pinned range as several. */
static inline bool lt_is_pinned(const struct lt_device *device, const void *address) {
  return !lt_pinned_distance(device, address, 1);
}

/* The rest is for pinning.c. */

/* Memory that one call of the driver has pinned. pinning.c owns it. */
struct lt_pinned_span {
  struct lt_range pages;
  struct lt_device *device; /* whose context pinned it */
  size_t users;             /* the pinned ranges that touch it */
  char *alias;              /* the devices' address for its first byte */
};

/* The caller holds `memory->lock`. If adding fails, the span is not recorded. */
lt_status lt_pinned_span_add(struct lt_pinned_memory *memory, struct lt_pinned_span *span);
void lt_pinned_span_remove(struct lt_pinned_memory *memory, struct lt_pinned_span *span);

/* The inverse of lt_pinned_alias. An address that is not an alias is returned unchanged. */
void *lt_pinned_host_address(struct lt_pinned_memory *memory, void *address);
