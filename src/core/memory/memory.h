/* Memory on devices. Any thread may call, and the device is opened if need be. */
#pragma once
#include "core/device/device.h"

/* Blocks are for the runtime's own use, where the caller keeps the description and knows when the
 * device has finished with the memory. `size` is not 0. */
lt_status lt_block_alloc(struct lt_device *device, enum lt_memory_kind kind, size_t size,
                         struct lt_block *out);

static inline void lt_block_free(struct lt_device *device, enum lt_memory_kind kind,
                                 const struct lt_block *block) {
  lt_pool_free(&device->pools[kind], block);
}

/* Gives the driver all memory of an open device that is free or waiting to be, which may wait for
 * queues. False if there was none. */
LT_API bool lt_memory_reclaim(struct lt_device *device);

/* Does that if the driver has run out of something, and gives whether to ask it again. */
static inline bool lt_memory_reclaim_after(struct lt_device *device, lt_status error) {
  return error && error->code == LT_ERR_OUT_OF_RESOURCES && lt_memory_reclaim(device);
}

/* Allocations are for applications, which hand back nothing but the address. */
struct lt_allocation {
  void *base;
  size_t size;
  struct lt_device *device;
  enum lt_memory_kind kind;
  const void *owner; /* a front end's mark, for lt_memory_free_all */
};

/* `alignment` is 0 or a power of two; the address is aligned to at least LT_ALIGNMENT. */
LT_API lt_status lt_memory_alloc(struct lt_device *device, enum lt_memory_kind kind, size_t size,
                                 size_t alignment, const void *owner, void **out);

/* Work that is already queued may go on using the memory: it is not handed out again until that has
 * finished. Gives LT_ERR_INVALID_ARGUMENT for anything but the base of a live allocation. */
LT_API lt_status lt_memory_free(void *base);
LT_API void lt_memory_free_all(const void *owner);

/* Whether kernels have ever been given memory of the host's: pinned, managed or registered. */
LT_API bool lt_memory_has_exposed_host(void);
void lt_memory_note_exposed_host(void);

/* Describes the live allocation that holds `address`. */
LT_API bool lt_memory_find(const void *address, struct lt_allocation *out);
