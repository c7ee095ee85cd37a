/* Allocates device, pinned and managed memory. Any thread may call. Allocating opens the device,
 * and may wait for queues if the driver has run out of memory. After a failed allocation nothing is
 * held. */
#pragma once
#include "base/memory_checker.h"
#include "core/device/device.h"

/* A block is memory for the runtime's own use. The caller keeps the lt_block, and frees it only
 * when the device has finished with the memory. `size` must not be 0. */
lt_status lt_block_alloc(struct lt_device *device, enum lt_memory_kind kind, size_t size,
                         struct lt_block *out);

static inline void lt_block_free(struct lt_device *device, enum lt_memory_kind kind,
                                 const struct lt_block *block) {
  lt_pool_free(&device->pools[kind], block);
}

/* Frees a block of device memory whose address the application has had. Like lt_memory_free, it
 * lets work that is pending go on using the memory. */
void lt_block_free_exposed(struct lt_device *device, const struct lt_block *block);

/* Tells a memory checker, if one is on, that a new block of device memory starts with `size` bytes
 * that only align its data. */
static inline void lt_block_poison_padding(struct lt_device *device, struct lt_block *block,
                                           size_t size) {
  if (LT_LIKELY(!device->pools[LT_MEMORY_DEVICE].is_checked))
    return;
  block->padding = size;
  lt_memory_checker_poison_padding(block->address, size);
}

/* Returns the device's idle memory to the driver. First waits for the work that holds up
 * freed allocations, except for queued work on a queue's own thread. Returns false if nothing was
 * released or the device is not open. */
LT_API bool lt_memory_reclaim(struct lt_device *device);

/* Calls lt_memory_reclaim if `error` says that the driver ran out of a resource. Returns whether
 * the failed call is worth repeating. */
static inline bool lt_memory_reclaim_after(struct lt_device *device, lt_status error) {
  return error && error->code == LT_ERR_OUT_OF_RESOURCES && lt_memory_reclaim(device);
}

/* An allocation is memory for an application, which frees it by its address alone. */
struct lt_allocation {
  void *base;
  size_t size;
  struct lt_device *device;
  enum lt_memory_kind kind; /* unified memory counts as managed */
  const void *owner;        /* a front end's tag, for lt_memory_free_all */
};

/* `alignment` is 0 or a power of two; the address is aligned to at least LT_ALIGNMENT. */
LT_API lt_status lt_memory_alloc(struct lt_device *device, enum lt_memory_kind kind, size_t size,
                                 size_t alignment, const void *owner, void **out);

/* Work that is already queued, even by another library, may go on using the memory, which is not
 * reused until that work has finished. The call normally does not wait for the work, but does if
 * many frees are pending. Fails with LT_ERR_INVALID_ARGUMENT, and frees nothing, unless `base`
 * starts a live allocation. */
LT_API lt_status lt_memory_free(void *base);

/* Frees each of the owner's allocations in the same way. */
LT_API void lt_memory_free_all(const void *owner);

/* Whether the application has ever had pinned, managed or registered memory, which is host memory
 * that kernels can reach. */
LT_API bool lt_memory_has_exposed_host(void);
void lt_memory_note_exposed_host(void);

/* For an address that is in no live allocation: fails with LT_ERR_INVALID_ARGUMENT if it is in
 * memory that has been freed and that the device's pools still have. `name` is for the message. */
LT_API lt_status lt_memory_check_not_freed(struct lt_device *device, const void *address,
                                           const char *name);

/* Whether any allocation is live, on any device. */
bool lt_memory_has_allocations(void);

/* Copies the description of the live allocation that contains `address`. Returns false if there is
 * none. */
LT_API bool lt_memory_find(const void *address, struct lt_allocation *out);
