#include "core/memory/memory.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/range_map.h"
#include "core/diagnostics.h"
#include "core/queue/fence.h"

/* Freeing waits for the queues once this many allocations are waiting to be reused. */
enum { MOST_WAITING = 16384 };

struct record {
  struct lt_range range;
  struct lt_allocation about;
  struct lt_block block;

  /* Once freed: its place in the waiting list, and the work that it waits for. */
  struct lt_list link;
  struct lt_fence fence;
};

static void forget_in_hand(struct lt_fork_lock *lock);

static struct {
  struct lt_fork_lock lock;
  struct lt_range_map live;
  struct lt_list waiting; /* oldest first */
  atomic_size_t waiting_count, waiting_bytes;

  /* Records that a thread has taken off the list, and has neither put back nor released. */
  atomic_uint in_hand;
  struct lt_signal put_down;
} records = {.lock.in_child = forget_in_hand, .waiting = LT_LIST_INIT(records.waiting)};

static void forget_in_hand(struct lt_fork_lock *lock) {
  (void)lock;
  records.in_hand = records.put_down.sleepers = 0;
}

static void release(struct record *record) {
  lt_fence_release(&record->fence);
  lt_block_free(record->about.device, record->about.kind, &record->block);
  free(record);
}

static void add_waiting(struct record *record, bool oldest) {
  lt_fork_lock_acquire(&records.lock);
  lt_list_append(oldest ? records.waiting.next : &records.waiting, &record->link);
  records.waiting_count++;
  records.waiting_bytes += record->block.size;
  lt_fork_lock_release(&records.lock);
}

static struct record *take_oldest_waiting(void) {
  if (!atomic_load_explicit(&records.waiting_count, memory_order_relaxed))
    return NULL;
  struct record *record = NULL;
  lt_fork_lock_acquire(&records.lock);
  if (!lt_list_is_empty(&records.waiting)) {
    record = LT_CONTAINER(records.waiting.next, struct record, link);
    lt_list_remove(&record->link);
    records.in_hand++;
    records.waiting_count--;
    records.waiting_bytes -= record->block.size;
  }
  lt_fork_lock_release(&records.lock);
  return record;
}

/* Returns freed allocations to their pools: those whose work has finished, or with `wait` all. A
 * queue's thread never waits, since that work may include what it is running. */
static bool release_waiting(bool wait) {
  bool any = false;
  for (struct record *record; (record = take_oldest_waiting()); any = true) {
    bool waits = wait && !lt_queue_of_this_thread();
    if (waits)
      lt_fence_wait(&record->fence);
    bool has_passed = waits || lt_fence_is_complete(&record->fence);
    if (has_passed)
      release(record);
    else
      add_waiting(record, true);
    records.in_hand--;
    lt_signal_notify(&records.put_down);
    if (!has_passed)
      break;
  }
  return any;
}

/* Also waits for those that other threads are seeing to. */
static bool release_all_waiting(void) {
  for (bool any = false;; any = true) {
    any |= release_waiting(true);
    unsigned seen = lt_signal_read(&records.put_down);
    lt_fork_lock_acquire(&records.lock);
    bool in_hand = records.in_hand, listed = records.waiting_count;
    lt_fork_lock_release(&records.lock);
    if (lt_queue_of_this_thread() || (!in_hand && !listed))
      return any;
    if (!listed)
      lt_signal_wait(&records.put_down, seen);
  }
}

bool lt_memory_reclaim(struct lt_device *device) {
  if (!lt_device_is_open(device))
    return false;
  bool any = release_all_waiting();
  for (int kind = 0; kind < LT_MEMORY_KINDS; kind++)
    any |= lt_pool_trim(&device->pools[kind]);
  return any;
}

static const char *kind_name(enum lt_memory_kind kind) {
  return kind == LT_MEMORY_DEVICE ? "device" : kind == LT_MEMORY_PINNED ? "pinned host" : "managed";
}

lt_status lt_block_alloc(struct lt_device *device, enum lt_memory_kind kind, size_t size,
                         struct lt_block *out) {
  LT_TRY(lt_device_open(device));
  /* Linux would promise the CPU device more than there is, and kill the process when it is used. */
  if (size > device->info.memory && (kind == LT_MEMORY_DEVICE || lt_device_is_cpu(device)))
    return lt_fail(LT_ERR_OUT_OF_RESOURCES, "%s: cannot allocate %zu bytes: it has only %" PRIu64,
                   device->label, size, device->info.memory);
  unsigned seen = lt_signal_read(&records.put_down); /* another thread may reclaim first */
  lt_status error = lt_pool_alloc(&device->pools[kind], size, out);
  if (error && error->code == LT_ERR_OUT_OF_RESOURCES &&
      (lt_memory_reclaim(device) || lt_signal_read(&records.put_down) != seen))
    error = lt_pool_alloc(&device->pools[kind], size, out);
  if (error)
    return lt_error_wrap(lt_recent_launches_annotate(device, error),
                         "%s: cannot allocate %zu bytes of %s memory", device->label, size,
                         kind_name(kind));
  return NULL;
}

static atomic_bool has_exposed_host;

bool lt_memory_has_exposed_host(void) { return has_exposed_host; }
void lt_memory_note_exposed_host(void) { has_exposed_host = true; }

lt_status lt_memory_alloc(struct lt_device *device, enum lt_memory_kind kind, size_t size,
                          size_t alignment, const void *owner, void **out) {
  alignment = lt_max(alignment, LT_ALIGNMENT);
  bool is_observed = lt_diagnostics_are_on();
  size_t guard = is_observed ? lt_diagnostics->guard_for(size) : 0, padded;
  if (__builtin_add_overflow(lt_max(size, LT_ALIGNMENT), alignment - LT_ALIGNMENT + 2 * guard,
                             &padded))
    padded = SIZE_MAX;
  release_waiting(false);
  struct record *record = malloc(sizeof *record);
  if (!record)
    return &lt_no_host_memory;
  lt_status error = lt_block_alloc(device, kind, padded, &record->block);
  if (error) {
    free(record);
    return error;
  }
  if (kind != LT_MEMORY_DEVICE)
    lt_memory_note_exposed_host();
  uintptr_t base = lt_align_up((uintptr_t)record->block.address + guard, alignment);
  record->range = (struct lt_range){base, base + size};
  record->about = (struct lt_allocation){(void *)base, size, device, kind, owner};
  record->fence = (struct lt_fence){0};

  lt_fork_lock_acquire(&records.lock);
  error = lt_range_map_insert(&records.live, &record->range);
  lt_fork_lock_release(&records.lock);
  if (error) {
    release(record);
    return error;
  }
  if (is_observed)
    lt_diagnostics->allocated(&record->about);
  *out = (void *)base;
  return NULL;
}

static void retire(struct record *record) {
  size_t most_bytes = record->about.device->info.memory / 4;
  if (lt_diagnostics_are_on())
    lt_diagnostics->freeing(&record->about);
  lt_fence_record(NULL, &record->fence);
  if (record->fence.count)
    add_waiting(record, false);
  else
    release(record);
  release_waiting(records.waiting_count > MOST_WAITING || records.waiting_bytes > most_bytes);
}

lt_status lt_memory_free(void *base) {
  lt_fork_lock_acquire(&records.lock);
  struct lt_range *range = lt_range_map_find(&records.live, (uintptr_t)base);
  uintptr_t begin = range ? range->begin : 0;
  if (range && begin == (uintptr_t)base)
    lt_range_map_remove(&records.live, range);
  lt_fork_lock_release(&records.lock);

  if (!range)
    return lt_fail(LT_ERR_INVALID_ARGUMENT,
                   "cannot free %p: it was not allocated here, or has been freed already", base);
  if (begin != (uintptr_t)base)
    return lt_fail(LT_ERR_INVALID_ARGUMENT,
                   "cannot free %p: it is %zu bytes into the allocation at %p", base,
                   (size_t)((uintptr_t)base - begin), (void *)begin);
  retire(LT_CONTAINER(range, struct record, range));
  return NULL;
}

void lt_memory_free_all(const void *owner) {
  for (uintptr_t next = 0;;) {
    lt_fork_lock_acquire(&records.lock);
    struct lt_range *range = lt_range_map_from(&records.live, next);
    bool owned = range && LT_CONTAINER(range, struct record, range)->about.owner == owner;
    if (range)
      next = range->end;
    if (owned)
      lt_range_map_remove(&records.live, range);
    lt_fork_lock_release(&records.lock);
    if (!range)
      return;
    if (owned)
      retire(LT_CONTAINER(range, struct record, range));
  }
}

bool lt_memory_find(const void *address, struct lt_allocation *out) {
  lt_fork_lock_acquire(&records.lock);
  struct lt_range *range = lt_range_map_find(&records.live, (uintptr_t)address);
  if (range)
    *out = LT_CONTAINER(range, struct record, range)->about;
  lt_fork_lock_release(&records.lock);
  return range != NULL;
}
