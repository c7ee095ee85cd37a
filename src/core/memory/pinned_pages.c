/* Keeps each platform's pinned spans in a range map, and looks addresses up in it. */
#include "core/memory/pinned_pages.h"

static atomic_size_t span_count; /* of all platforms; while it is 0, a look-up takes no lock */

lt_status lt_pinned_span_add(struct lt_pinned_memory *memory, struct lt_pinned_span *span) {
  lt_fork_lock_acquire(&memory->spans_lock);
  lt_status error = lt_range_map_insert(&memory->spans, &span->pages);
  span_count += !error;
  lt_fork_lock_release(&memory->spans_lock);
  return error;
}

void lt_pinned_span_remove(struct lt_pinned_memory *memory, struct lt_pinned_span *span) {
  lt_fork_lock_acquire(&memory->spans_lock);
  lt_range_map_remove(&memory->spans, &span->pages);
  span_count--;
  lt_fork_lock_release(&memory->spans_lock);
}

size_t lt_pinned_distance(const struct lt_device *device, const void *address, size_t size) {
  if (!atomic_load(&span_count))
    return size;
  struct lt_pinned_memory *memory = &device->platform->pinned;
  uintptr_t begin = (uintptr_t)address;
  lt_fork_lock_acquire(&memory->spans_lock);
  const struct lt_range *next = lt_range_map_from(&memory->spans, begin);
  if (next)
    size = lt_min(size, lt_max(next->begin, begin) - begin);
  lt_fork_lock_release(&memory->spans_lock);
  return size;
}

/* If `address` is in a span that has an alias, sets *alias and returns how many of the span's bytes
 * remain from there. Otherwise returns 0. */
static size_t find_alias(const struct lt_device *device, const void *address, void **alias) {
  if (!device->backend->pins_under_alias || !atomic_load(&span_count))
    return 0;
  struct lt_pinned_memory *memory = &device->platform->pinned;
  size_t left = 0;
  lt_fork_lock_acquire(&memory->spans_lock);
  struct lt_range *found = lt_range_map_find(&memory->spans, (uintptr_t)address);
  if (found) {
    *alias = LT_CONTAINER(found, struct lt_pinned_span, pages)->alias +
             ((uintptr_t)address - found->begin);
    left = found->end - (uintptr_t)address;
  }
  lt_fork_lock_release(&memory->spans_lock);
  return left;
}

void *lt_pinned_alias(const struct lt_device *device, const void *address) {
  void *alias = (void *)address;
  find_alias(device, address, &alias);
  return alias;
}

size_t lt_pinned_extent(const struct lt_device *device, const void *address) {
  void *alias;
  size_t left = find_alias(device, address, &alias);
  return left ? left : device->backend->streams->pinned_extent(device->context, address);
}

void *lt_pinned_host_address(struct lt_pinned_memory *memory, void *address) {
  lt_fork_lock_acquire(&memory->spans_lock);
  struct lt_range *range = lt_range_map_find(&memory->spans, (uintptr_t)address);
  for (uintptr_t next = 0; !range && (range = lt_range_map_from(&memory->spans, next));) {
    size_t offset =
        (uintptr_t)address - (uintptr_t)LT_CONTAINER(range, struct lt_pinned_span, pages)->alias;
    next = range->end;
    if (offset < range->end - range->begin)
      address = (void *)(range->begin + offset);
    else
      range = NULL;
  }
  lt_fork_lock_release(&memory->spans_lock);
  return address;
}
