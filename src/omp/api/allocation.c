/* omp_target_alloc and the other routines that allocate, free and pin memory. Where a construct
 * would fall back on the host, these use the host's memory, so that the program's pointers are
 * valid in its regions. */
#include <stdlib.h>

#include "base/log.h"
#include "core/memory/memory.h"
#include "core/memory/pinning.h"
#include "mapping/events.h"
#include "omp/common/exports.h"
#include "omp/common/report.h"
#include "omp/devices/select.h"

static const char owner; /* its address marks the core's allocations as this front end's */

/* What has been allocated on the host, and has to go to free(). The device's number cannot tell,
 * since a library that is opened later may give the host's number to a device. */
static struct {
  struct lt_fork_lock lock;
  struct lt_range_map keys;
} on_host;

/* The key is not the address itself, so that a leak checker still finds the program's leaks. */
static uintptr_t key_of(const void *address) { return ~(uintptr_t)address; }

/* Returns false if the address is not on the list. */
static bool unlist(const void *address) {
  lt_fork_lock_acquire(&on_host.lock);
  struct lt_range *key = lt_range_map_find(&on_host.keys, key_of(address));
  if (key)
    lt_range_map_remove(&on_host.keys, key);
  lt_fork_lock_release(&on_host.lock);
  bool was_listed = key != NULL;
  free(key);
  return was_listed;
}

static void *allocate_on_host(size_t size) {
  void *address = malloc(size);
  struct lt_range *key = address ? malloc(sizeof *key) : NULL;
  if (key) {
    unlist(address); /* the program may have passed an earlier one to free() */
    *key = (struct lt_range){key_of(address), key_of(address) + 1};
    lt_fork_lock_acquire(&on_host.lock);
    lt_status error = lt_range_map_insert(&on_host.keys, key);
    lt_fork_lock_release(&on_host.lock);
    if (!error)
      return address;
  }
  free(key);
  free(address);
  return NULL;
}

static void *allocate(const char *routine, enum lt_memory_kind kind, size_t size, int number) {
  lt_omp_device_check(NULL, number);
  struct omp_device *device = size ? lt_omp_device_use(NULL, number) : NULL;
  if (!device)
    return size ? allocate_on_host(size) : NULL;
  /* Under unified_shared_memory, a device's addresses are valid on the host too. */
  if (kind == LT_MEMORY_DEVICE && device->map.shares_host_memory)
    kind = LT_MEMORY_UNIFIED;
  struct lt_data_event event = {.kind = LT_DATA_ALLOC,
                                .to_device = lt_omp_map_device(device),
                                .size = size,
                                .routine = routine};
  lt_data_event_begin(&event);
  lt_status error = lt_memory_alloc(device->core, kind, size, 0, &owner, &event.to);
  lt_data_event_end(&event);
  if (error) /* no warning, since some programs probe for the largest size that works */
    lt_log(LT_LOG_INFO, "%s: %s", routine, error->text);
  return event.to;
}

static void release(const char *routine, void *address, int number) {
  lt_omp_device_check(NULL, number);
  if (!address || lt_call_is_reentrant()) /* the process is then about to end */
    return;
  struct lt_allocation allocation;
  bool is_ours = lt_memory_find(address, &allocation);
  struct omp_device *device = lt_omp_device_find(NULL, number);
  if (!is_ours && unlist(address)) {
    free(address);
    return;
  }
  struct lt_data_event event = {.kind = LT_DATA_DELETE,
                                .from = address,
                                .from_device = lt_omp_map_device(device),
                                .routine = routine};
  lt_data_event_begin(&event);
  lt_status error = lt_memory_free(address);
  lt_data_event_end(&event);
  lt_omp_routine_result(routine, error);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these are definitions */
#define DEFINE_ALLOCATOR(prefix, suffix, kind)                   \
  void *lt_omp_target_alloc##suffix(size_t size, int device) {   \
    return allocate(prefix "alloc" #suffix, kind, size, device); \
  }                                                              \
  void lt_omp_target_free##suffix(void *address, int device) {   \
    release(prefix "free" #suffix, address, device);             \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_ALLOCATOR("omp_target_", , LT_MEMORY_DEVICE)
DEFINE_ALLOCATOR("llvm_omp_target_", _device, LT_MEMORY_DEVICE)
DEFINE_ALLOCATOR("llvm_omp_target_", _host, LT_MEMORY_PINNED)
DEFINE_ALLOCATOR("llvm_omp_target_", _shared, LT_MEMORY_MANAGED)

/* Only a GPU's teams have such memory, and there the device runtime answers. */
void *lt_omp_target_dynamic_shared_alloc(void) { return NULL; }

void *lt_omp_target_lock_mem(void *address, size_t size, int number) {
  struct omp_device *device = lt_omp_device_use(NULL, number);
  lt_status error = device ? lt_memory_pin(device->core, address, size, &owner) : NULL;
  if (lt_omp_routine_result("llvm_omp_target_lock_mem", error))
    return NULL;
  return device ? lt_pinned_alias(device->core, address) : address;
}

void lt_omp_target_unlock_mem(void *address, int number) {
  struct omp_device *device = lt_omp_device_use(NULL, number);
  if (device)
    lt_omp_routine_result("llvm_omp_target_unlock_mem",
                          lt_memory_unpin(device->core, address, &owner));
}

/* For memory that no routine has allocated: a mapping's copy on a GPU, or else the
 * host's memory. */
static bool can_reach(const struct omp_device *device, const void *address, size_t size) {
  for (unsigned i = 0; i < lt_omp_device_count(); i++) {
    struct omp_device *holder = lt_omp_device_at(i);
    size_t left = lt_device_is_cpu(holder->core)
                      ? 0
                      : lt_map_table_device_extent(&holder->map.table, address);
    if (left)
      return holder == device && size <= left;
  }
  return size <= UINTPTR_MAX - (uintptr_t)address &&
         (!device || device->core->info.reaches_host_memory);
}

int lt_omp_target_is_accessible(const void *address, size_t size, int number) {
  lt_omp_device_check(NULL, number);
  if (!address || !size || number < TGT_INITIAL_DEVICE || number > lt_omp_get_num_devices())
    return false;
  const struct omp_device *device = lt_omp_device_find(NULL, number);
  struct lt_allocation allocation;
  if (!lt_memory_find(address, &allocation))
    return can_reach(device, address, size);
  if (size > allocation.size - (size_t)((const char *)address - (const char *)allocation.base))
    return false;
  if (allocation.kind == LT_MEMORY_DEVICE)
    return device && device->core == allocation.device;
  return !device || lt_device_is_cpu(device->core) ||
         device->core->backend == allocation.device->backend;
}
