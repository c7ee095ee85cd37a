/* Checks a routine's ranges against the allocations and mappings that Lighter knows. */
#include "mapping/bounds.h"

#include "core/memory/memory.h"
#include "core/memory/pinning.h"

/* The memory may be a mapping's or another library's, so only what is known to be wrong fails. */
static lt_status check_unallocated(struct lt_map_device *device, const char *first, size_t size) {
  LT_TRY(lt_memory_check_not_freed(device->core, first, "its address"));
  return device->shares_host_memory
             ? NULL
             : lt_pinned_check_bounds(device->core, first, size, "its address");
}

lt_status lt_map_check_bounds(struct lt_map_device *device, const void *base, const char *first,
                              size_t size, const char *role) {
  uintptr_t end = (uintptr_t)first + size;
  if (!base)
    return lt_fail(LT_ERR_INVALID_NULL_POINTER, "the %s is null", role);
  if ((uintptr_t)first < (uintptr_t)base || end < (uintptr_t)first)
    return lt_fail(LT_ERR_INVALID_SIZE, "the %s's offset and size wrap around the address space",
                   role);
  struct lt_allocation allocation;
  if (!lt_memory_find(base, &allocation)) {
    lt_status error = device ? check_unallocated(device, first, size) : NULL;
    return error ? lt_error_wrap(error, "the %s", role) : NULL;
  }
  if (end > (uintptr_t)allocation.base + allocation.size) {
    /* The base of a mapped array section lies before the copy, perhaps in another allocation. */
    if (device && first != base && lt_map_table_device_extent(&device->table, first) >= size)
      return NULL;
    return lt_fail(LT_ERR_INVALID_SIZE,
                   "the %s, %zu bytes at %p, runs past the end of the %zu bytes allocated at %p",
                   role, size, (void *)first, allocation.size, allocation.base);
  }
  if (allocation.kind == LT_MEMORY_DEVICE && !lt_device_is_cpu(allocation.device) &&
      (!device || allocation.device != device->core))
    return lt_fail(LT_ERR_INVALID_DEVICE, "the %s at %p is on %s, not on %s", role, base,
                   allocation.device->label, device ? device->core->label : "the host");
  return NULL;
}
