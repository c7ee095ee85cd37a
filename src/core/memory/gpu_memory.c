/* Implements gpu_memory.h, with one range map for all GPUs. */
#include "core/memory/gpu_memory.h"

#include <stdlib.h>

#include "base/range_map.h"
#include "core/device/device.h"

struct record {
  struct lt_range range;
  const struct lt_device *device;
};

_Atomic uintptr_t lt_gpu_memory_begin = UINTPTR_MAX, lt_gpu_memory_end;

static struct lt_fork_lock lock;
static struct lt_range_map records;

static struct record *record_at(const void *address) {
  struct lt_range *range = lt_range_map_find(&records, (uintptr_t)address);
  return range ? LT_CONTAINER(range, struct record, range) : NULL;
}

lt_status lt_gpu_memory_add(struct lt_device *device, const void *address, size_t size) {
  if (lt_device_is_cpu(device) || !size)
    return NULL;
  struct lt_range range = {(uintptr_t)address, (uintptr_t)address + size};
  struct record *record = malloc(sizeof *record);
  if (!record)
    return &lt_no_host_memory;
  *record = (struct record){range, device};
  lt_fork_lock_acquire(&lock);
  bool is_known = lt_range_map_overlap(&records, range.begin, range.end);
  lt_status error = is_known ? NULL : lt_range_map_insert(&records, &record->range);
  lt_gpu_memory_begin = lt_min(lt_gpu_memory_begin, range.begin);
  lt_gpu_memory_end = lt_max(lt_gpu_memory_end, range.end);
  lt_fork_lock_release(&lock);
  if (is_known || error)
    free(record);
  return error;
}

void lt_gpu_memory_remove(struct lt_device *device, const void *address) {
  if (lt_device_is_cpu(device))
    return;
  lt_fork_lock_acquire(&lock);
  struct record *record = record_at(address);
  if (record)
    lt_range_map_remove(&records, &record->range);
  lt_fork_lock_release(&lock);
  free(record);
}

const struct lt_device *lt_gpu_memory_search(const void *address) {
  lt_fork_lock_acquire(&lock);
  const struct record *record = record_at(address);
  const struct lt_device *device = record ? record->device : NULL;
  lt_fork_lock_release(&lock);
  return device;
}
