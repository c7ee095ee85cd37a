/* Pins and unpins an application's ranges of memory.
 *
 * Drivers pin whole pages and refuse to pin one twice, but two ranges may meet on a page. So a
 * range is pinned as up to three spans: the pages that are wholly its own, and at each end a page
 * that it may share. Sharing a page then never keeps a neighbour's other pages pinned after they
 * have been unmapped. A driver that `pins_under_alias` has no such rule, and pins each range as one
 * span. */
#include "core/memory/pinning.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/range_map.h"
#include "core/memory/memory.h"
#include "core/queue/fence.h"

struct pinned_range {
  struct lt_range bytes;
  size_t users;
  const void **owners; /* one for each user */
  struct lt_pinned_span *spans[3];
};

static struct lt_pinned_memory *pinned_memory_of(const struct lt_device *device) {
  return &device->platform->pinned;
}

static lt_status add_range(struct lt_pinned_memory *memory, struct lt_range *bytes) {
  lt_fork_lock_acquire(&memory->spans_lock);
  lt_status error = lt_range_map_insert(&memory->ranges, bytes);
  lt_fork_lock_release(&memory->spans_lock);
  return error;
}

static void remove_range(struct lt_pinned_memory *memory, const struct lt_range *bytes) {
  lt_fork_lock_acquire(&memory->spans_lock);
  lt_range_map_remove(&memory->ranges, bytes);
  lt_fork_lock_release(&memory->spans_lock);
}

static void unpin_pages(struct lt_device *device, uintptr_t begin) {
  if (lt_device_is_open(device))
    device->backend->unpin(device->context, (void *)begin);
}

/* Whether the memory was allocated pinned, or another library has pinned it. */
static bool is_pinned_elsewhere(struct lt_pinned_memory *memory, struct lt_device *device,
                                uintptr_t begin, uintptr_t end) {
  return !lt_range_map_overlap(&memory->spans, begin, end) &&
         device->backend->streams->pinned_extent(device->context, (void *)begin) >= end - begin;
}

/* Adds a user to the span that starts at `begin`, or pins a new one. Leaves *out unchanged if there
 * is nothing to pin. */
static lt_status retain_span(struct lt_pinned_memory *memory, struct lt_device *device,
                             uintptr_t begin, uintptr_t end, struct lt_pinned_span **out) {
  if (begin >= end)
    return NULL;
  struct lt_range *found = lt_range_map_find(&memory->spans, begin);
  if (found) {
    *out = LT_CONTAINER(found, struct lt_pinned_span, pages);
    (*out)->users++;
    return NULL;
  }
  if (is_pinned_elsewhere(memory, device, begin, end))
    return NULL;

  void *alias = (void *)begin;
  LT_TRY(device->backend->pin(device->context, (void *)begin, end - begin, &alias));
  struct lt_pinned_span *span = malloc(sizeof *span);
  if (span)
    *span = (struct lt_pinned_span){{begin, end}, device, 1, alias};
  if (!span || lt_pinned_span_add(memory, span)) {
    free(span);
    unpin_pages(device, begin);
    return &lt_no_host_memory;
  }
  *out = span;
  return NULL;
}

/* After a failure, the spans retained so far are in `pinned`, for destroy_range to release. */
static lt_status retain_spans(struct lt_pinned_memory *memory, struct lt_device *device,
                              struct pinned_range *pinned) {
  uintptr_t begin = pinned->bytes.begin, end = pinned->bytes.end;
  if (!device->backend->pin || is_pinned_elsewhere(memory, device, begin, end))
    return NULL;
  if (device->backend->pins_under_alias)
    return retain_span(memory, device, begin, end, &pinned->spans[0]);
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  uintptr_t own_begin = lt_align_up(begin, page), own_end = lt_max(end & ~(page - 1), own_begin);
  LT_TRY(retain_span(memory, device, begin & ~(page - 1), own_begin, &pinned->spans[0]));
  LT_TRY(retain_span(memory, device, own_begin, own_end, &pinned->spans[1]));
  return retain_span(memory, device, own_end, lt_align_up(end, page), &pinned->spans[2]);
}

static void destroy_range(struct lt_pinned_memory *memory, struct pinned_range *pinned) {
  for (size_t i = 0; i < LT_COUNT(pinned->spans); i++) {
    struct lt_pinned_span *span = pinned->spans[i];
    if (!span || --span->users)
      continue;
    lt_pinned_span_remove(memory, span);
    unpin_pages(span->device, span->pages.begin);
    free(span);
  }
  free((void *)pinned->owners);
  free(pinned);
}

static lt_status add_user(struct pinned_range *pinned, const void *owner) {
  const void **owners =
      (const void **)lt_array_grow((void *)pinned->owners, pinned->users, sizeof owner);
  if (!owners)
    return &lt_no_host_memory;
  pinned->owners = owners;
  owners[pinned->users++] = owner;
  return NULL;
}

/* Returns false if the owner is not one of the range's users. */
static bool remove_user(struct pinned_range *pinned, const void *owner) {
  for (size_t i = pinned->users; i-- > 0;)
    if (pinned->owners[i] == owner) {
      pinned->owners[i] = pinned->owners[--pinned->users];
      return true;
    }
  return false;
}

static lt_status pin_locked(struct lt_pinned_memory *memory, struct lt_device *device,
                            struct lt_range bytes, const void *owner) {
  struct lt_range *found = lt_range_map_overlap(&memory->ranges, bytes.begin, bytes.end);
  if (found && !lt_range_covers(found, bytes.begin, bytes.end))
    return lt_fail(LT_ERR_INVALID_ARGUMENT, "they partly overlap the %zu bytes pinned at %p",
                   (size_t)(found->end - found->begin), (void *)found->begin);
  if (found)
    return add_user(LT_CONTAINER(found, struct pinned_range, bytes), owner);
  struct pinned_range *pinned = malloc(sizeof *pinned);
  if (!pinned)
    return &lt_no_host_memory;
  *pinned = (struct pinned_range){.bytes = bytes};
  lt_status error = add_user(pinned, owner);
  if (!error)
    error = retain_spans(memory, device, pinned);
  if (!error)
    error = add_range(memory, &pinned->bytes);
  if (error)
    destroy_range(memory, pinned);
  return error;
}

lt_status lt_memory_pin(struct lt_device *device, void *address, size_t size, const void *owner) {
  struct lt_range bytes = {(uintptr_t)address, (uintptr_t)address + size};
  if (bytes.end <= bytes.begin || bytes.end > INTPTR_MAX)
    return lt_fail(LT_ERR_INVALID_SIZE, "%zu bytes at %p are not a range of memory", size, address);
  LT_TRY(lt_device_open(device));
  lt_memory_note_exposed_host();
  struct lt_pinned_memory *memory = pinned_memory_of(device);
  lt_fork_lock_acquire(&memory->lock);
  lt_status error = pin_locked(memory, device, bytes, owner);
  lt_fork_lock_release(&memory->lock);
  if (error)
    return lt_error_wrap(error, "%s: cannot pin %zu bytes at %p", device->label, size, address);
  return NULL;
}

/* Removes one user of the range, but the last only if `even_last`. Returns how many users the range
 * had before. */
static size_t drop_user(struct lt_pinned_memory *memory, void *address, const void *owner,
                        bool even_last) {
  lt_fork_lock_acquire(&memory->lock);
  struct lt_range *found = lt_range_map_find(&memory->ranges, (uintptr_t)address);
  struct pinned_range *pinned = found ? LT_CONTAINER(found, struct pinned_range, bytes) : NULL;
  size_t users = pinned ? pinned->users : 0;
  if (users > 1) {
    if (!remove_user(pinned, owner)) /* one front end may unpin what another pinned */
      pinned->users--;
  } else if (users && even_last) {
    remove_range(memory, found);
    destroy_range(memory, pinned);
  }
  lt_fork_lock_release(&memory->lock);
  return users;
}

lt_status lt_memory_unpin(struct lt_device *device, void *address, const void *owner) {
  if (device->backend->pins_under_alias)
    address = lt_pinned_host_address(pinned_memory_of(device), address);
  size_t users = drop_user(pinned_memory_of(device), address, owner, false);
  if (!users)
    return lt_fail(LT_ERR_INVALID_ARGUMENT, "%s: cannot unpin %p: it is not pinned", device->label,
                   address);
  if (users == 1) {
    lt_queues_drain(NULL);
    drop_user(pinned_memory_of(device), address, owner, true);
  }
  return NULL;
}

lt_status lt_pinned_check_bounds(struct lt_device *device, const void *address, size_t size,
                                 const char *name) {
  if (!lt_memory_has_exposed_host())
    return NULL;
  struct lt_pinned_memory *memory = pinned_memory_of(device);
  uintptr_t begin = (uintptr_t)address;
  if (device->backend->pins_under_alias)
    begin = (uintptr_t)lt_pinned_host_address(memory, (void *)address);
  uintptr_t end = begin;
  lt_fork_lock_acquire(&memory->spans_lock);
  for (const struct lt_range *range;
       end - begin < size && (range = lt_range_map_find(&memory->ranges, end));) {
    end = range->end;
    if (begin != (uintptr_t)address) /* the next range's alias lies elsewhere */
      break;
  }
  lt_fork_lock_release(&memory->spans_lock);
  if (end == begin || end - begin >= size)
    return NULL;
  return lt_fail(LT_ERR_INVALID_SIZE,
                 "%zu bytes from %s run past the end of the registered memory, which has %zu left",
                 size, name, (size_t)(end - begin));
}

void lt_memory_unpin_all(const void *owner) {
  lt_queues_drain(NULL);
  for (size_t i = 0; lt_vendor_at(i); i++) {
    struct lt_pinned_memory *memory = &lt_platforms[i].pinned;
    lt_fork_lock_acquire(&memory->lock);
    struct lt_range *range;
    for (uintptr_t next = 0; (range = lt_range_map_from(&memory->ranges, next));) {
      struct pinned_range *pinned = LT_CONTAINER(range, struct pinned_range, bytes);
      next = range->end;
      while (remove_user(pinned, owner)) {
      }
      if (!pinned->users) {
        remove_range(memory, range);
        destroy_range(memory, pinned);
      }
    }
    lt_fork_lock_release(&memory->lock);
  }
}
