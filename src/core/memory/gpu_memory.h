/* Tells a GPU's memory from the host's, which the host can read. It knows the device memory that
 * the pools have from the drivers, and the variables that have been looked up in images. Any thread
 * may call, with any lock held. */
#pragma once
#include <stdatomic.h>

#include "base/error.h"

struct lt_device;

/* Both do nothing for the CPU device. A range that overlaps a known one is left out. */
lt_status lt_gpu_memory_add(struct lt_device *device, const void *address, size_t size);
void lt_gpu_memory_remove(struct lt_device *device, const void *address);

/* Every address that has ever been added lies between these. */
extern _Atomic uintptr_t lt_gpu_memory_begin, lt_gpu_memory_end;

/* The slow path of lt_gpu_memory_owner. */
const struct lt_device *lt_gpu_memory_search(const void *address);

/* Returns the GPU whose memory has that address, or null. */
static inline const struct lt_device *lt_gpu_memory_owner(const void *address) {
  bool may_be_known =
      (uintptr_t)address < atomic_load_explicit(&lt_gpu_memory_end, memory_order_relaxed) &&
      (uintptr_t)address >= atomic_load_explicit(&lt_gpu_memory_begin, memory_order_relaxed);
  return LT_UNLIKELY(may_be_known) ? lt_gpu_memory_search(address) : NULL;
}
