/* Drivers pin whole pages and refuse to pin one twice, while two ranges may meet on a page. So a
 * range is pinned as up to three spans: the pages that are wholly its own, and at each end a page
 * that it may share. A shared page never keeps a neighbour's other pages pinned after they have
 * been unmapped. A driver that gives each pinning an alias has no such rule, and gets one span. */
#include "core/memory/pinning.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/range_map.h"
#include "core/memory/memory.h"
#include "core/queue/fence.h"

struct pinned {
  struct lt_range bytes;
  size_t users;
  const void **owners; /* of each use */
  struct lt_pinned_span *spans[3];
};

static struct lt_pinned_memory *book_of(const struct lt_device *device) {
  return &device->platform->pinned;
}

static void unpin_pages(struct lt_device *device, uintptr_t begin) {
  if (lt_device_is_open(device))
    device->backend->unpin(device->context, (void *)begin);
}

/* By its allocator or by another library. */
static bool is_pinned_elsewhere(struct lt_pinned_memory *book, struct lt_device *device,
                                uintptr_t begin, uintptr_t end) {
  return !lt_range_map_overlap(&book->spans, begin, end) &&
         device->backend->streams->pinned_extent(device->context, (void *)begin) >= end - begin;
}

static lt_status hold_span(struct lt_pinned_memory *book, struct lt_device *device, uintptr_t begin,
                           uintptr_t end, struct lt_pinned_span **out) {
  if (begin >= end)
    return NULL;
  struct lt_range *found = lt_range_map_find(&book->spans, begin);
  if (found) {
    *out = LT_CONTAINER(found, struct lt_pinned_span, pages);
    (*out)->users++;
    return NULL;
  }
  if (is_pinned_elsewhere(book, device, begin, end))
    return NULL;

  void *alias = (void *)begin;
  LT_TRY(device->backend->pin(device->context, (void *)begin, end - begin, &alias));
  struct lt_pinned_span *span = malloc(sizeof *span);
  if (span)
    *span = (struct lt_pinned_span){{begin, end}, device, 1, alias};
  if (!span || lt_pinned_span_add(book, span)) {
    free(span);
    unpin_pages(device, begin);
    return &lt_no_host_memory;
  }
  *out = span;
  return NULL;
}

static lt_status hold_spans(struct lt_pinned_memory *book, struct lt_device *device,
                            struct pinned *pinned) {
  uintptr_t begin = pinned->bytes.begin, end = pinned->bytes.end;
  if (!device->backend->pin || is_pinned_elsewhere(book, device, begin, end))
    return NULL;
  if (device->backend->pins_under_alias)
    return hold_span(book, device, begin, end, &pinned->spans[0]);
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  uintptr_t own_begin = lt_align_up(begin, page), own_end = lt_max(end & ~(page - 1), own_begin);
  LT_TRY(hold_span(book, device, begin & ~(page - 1), own_begin, &pinned->spans[0]));
  LT_TRY(hold_span(book, device, own_begin, own_end, &pinned->spans[1]));
  return hold_span(book, device, own_end, lt_align_up(end, page), &pinned->spans[2]);
}

static void discard(struct lt_pinned_memory *book, struct pinned *pinned) {
  for (size_t i = 0; i < LT_COUNT(pinned->spans); i++) {
    struct lt_pinned_span *span = pinned->spans[i];
    if (!span || --span->users)
      continue;
    lt_pinned_span_remove(book, span);
    unpin_pages(span->device, span->pages.begin);
    free(span);
  }
  free((void *)pinned->owners);
  free(pinned);
}

static lt_status add_user(struct pinned *pinned, const void *owner) {
  const void **owners =
      (const void **)lt_make_room((void *)pinned->owners, pinned->users, sizeof owner);
  if (!owners)
    return &lt_no_host_memory;
  pinned->owners = owners;
  owners[pinned->users++] = owner;
  return NULL;
}

/* False if the owner has no use of it. */
static bool remove_user(struct pinned *pinned, const void *owner) {
  for (size_t i = pinned->users; i-- > 0;)
    if (pinned->owners[i] == owner) {
      pinned->owners[i] = pinned->owners[--pinned->users];
      return true;
    }
  return false;
}

static lt_status pin_locked(struct lt_pinned_memory *book, struct lt_device *device,
                            struct lt_range bytes, const void *owner) {
  struct lt_range *found = lt_range_map_overlap(&book->pinned, bytes.begin, bytes.end);
  if (found && !lt_range_covers(found, bytes.begin, bytes.end))
    return lt_fail(LT_ERR_INVALID_ARGUMENT, "they partly overlap the %zu bytes pinned at %p",
                   (size_t)(found->end - found->begin), (void *)found->begin);
  if (found)
    return add_user(LT_CONTAINER(found, struct pinned, bytes), owner);
  struct pinned *pinned = malloc(sizeof *pinned);
  if (!pinned)
    return &lt_no_host_memory;
  *pinned = (struct pinned){.bytes = bytes};
  lt_status error = add_user(pinned, owner);
  if (!error)
    error = hold_spans(book, device, pinned);
  if (!error)
    error = lt_range_map_insert(&book->pinned, &pinned->bytes);
  if (error)
    discard(book, pinned);
  return error;
}

lt_status lt_pin(struct lt_device *device, void *address, size_t size, const void *owner) {
  struct lt_range bytes = {(uintptr_t)address, (uintptr_t)address + size};
  if (bytes.end <= bytes.begin || bytes.end > INTPTR_MAX)
    return lt_fail(LT_ERR_INVALID_SIZE, "%zu bytes at %p are not a range of memory", size, address);
  LT_TRY(lt_device_open(device));
  lt_memory_note_exposed_host();
  struct lt_pinned_memory *book = book_of(device);
  lt_fork_lock_acquire(&book->lock);
  lt_status error = pin_locked(book, device, bytes, owner);
  lt_fork_lock_release(&book->lock);
  if (error)
    return lt_error_wrap(error, "%s: cannot pin %zu bytes at %p", device->label, size, address);
  return NULL;
}

/* Leaves a last user alone unless `even_last`. Returns how many there were. */
static size_t drop_user(struct lt_pinned_memory *book, void *address, const void *owner,
                        bool even_last) {
  lt_fork_lock_acquire(&book->lock);
  struct lt_range *found = lt_range_map_find(&book->pinned, (uintptr_t)address);
  struct pinned *pinned = found ? LT_CONTAINER(found, struct pinned, bytes) : NULL;
  size_t users = pinned ? pinned->users : 0;
  if (users > 1) {
    if (!remove_user(pinned, owner)) /* one front end may undo what another did */
      pinned->users--;
  } else if (users && even_last) {
    lt_range_map_remove(&book->pinned, found);
    discard(book, pinned);
  }
  lt_fork_lock_release(&book->lock);
  return users;
}

lt_status lt_unpin(struct lt_device *device, void *address, const void *owner) {
  if (device->backend->pins_under_alias)
    address = lt_pinned_host_address(book_of(device), address);
  size_t users = drop_user(book_of(device), address, owner, false);
  if (!users)
    return lt_fail(LT_ERR_INVALID_ARGUMENT, "%s: cannot unpin %p: it is not pinned", device->label,
                   address);
  if (users == 1) {
    lt_queues_drain(NULL);
    drop_user(book_of(device), address, owner, true);
  }
  return NULL;
}

void lt_unpin_all(const void *owner) {
  lt_queues_drain(NULL);
  for (size_t i = 0; lt_vendor_at(i); i++) {
    struct lt_pinned_memory *book = &lt_platforms[i].pinned;
    lt_fork_lock_acquire(&book->lock);
    struct lt_range *range;
    for (uintptr_t next = 0; (range = lt_range_map_from(&book->pinned, next));) {
      struct pinned *pinned = LT_CONTAINER(range, struct pinned, bytes);
      next = range->end;
      while (remove_user(pinned, owner)) {
      }
      if (!pinned->users) {
        lt_range_map_remove(&book->pinned, range);
        discard(book, pinned);
      }
    }
    lt_fork_lock_release(&book->lock);
  }
}
