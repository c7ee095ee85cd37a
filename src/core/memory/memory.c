/* Allocates blocks from the devices' pools, and keeps a map of applications' allocations by
 * address. Freeing one records a fence over all busy queues. The allocation is then a pending free,
 * and goes to its pool's quarantine when the fence completes. */
#include "core/memory/memory.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/range_map.h"
#include "core/diagnostics.h"
#include "core/memory/quarantine.h"
#include "core/queue/fence.h"

/* Freeing waits for the queues if more frees than this are pending. */
enum { MAX_PENDING_FREES = 16384 };

/* Under a memory checker, the poisoned bytes at each end of an allocation that is not malloc's. */
enum { RED_ZONE = LT_ALIGNMENT };

struct record {
  struct lt_range range;
  struct lt_allocation allocation;
  struct lt_pool *pool;
  struct lt_block block;

  /* For a pending free: its place in the list, and the work that may still use the memory. */
  struct lt_list link;
  struct lt_fence fence;
};

static void reset_after_fork(struct lt_fork_lock *lock);

static struct {
  struct lt_fork_lock lock;
  struct lt_range_map live;
  struct lt_list pending; /* oldest first */
  atomic_size_t pending_count, pending_bytes;

  /* The number of pending frees that threads have taken off the list, and have neither put back nor
   * released. `progress` is notified each time it falls. */
  atomic_uint in_progress;
  struct lt_signal progress;
} records = {.lock.in_child = reset_after_fork, .pending = LT_LIST_INIT(records.pending)};

static void reset_after_fork(struct lt_fork_lock *lock) {
  (void)lock;
  records.in_progress = records.progress.sleepers = 0;
}

static void release(struct record *record) {
  lt_fence_release(&record->fence);
  lt_quarantine_add(record->pool, &record->block);
  free(record);
}

static void add_pending(struct record *record, bool at_front) {
  lt_fork_lock_acquire(&records.lock);
  lt_list_append(at_front ? records.pending.next : &records.pending, &record->link);
  records.pending_count++;
  records.pending_bytes += record->block.size;
  lt_fork_lock_release(&records.lock);
}

static struct record *take_oldest_pending(void) {
  if (!atomic_load_explicit(&records.pending_count, memory_order_relaxed))
    return NULL;
  struct record *record = NULL;
  lt_fork_lock_acquire(&records.lock);
  if (!lt_list_is_empty(&records.pending)) {
    record = LT_CONTAINER(records.pending.next, struct record, link);
    lt_list_remove(&record->link);
    records.in_progress++;
    records.pending_count--;
    records.pending_bytes -= record->block.size;
  }
  lt_fork_lock_release(&records.lock);
  return record;
}

/* Returns pending frees to their pools, oldest first, and says whether it released any. With `wait`
 * it releases all, and otherwise it stops at the first whose work is unfinished. A queue's thread
 * never waits, since that work may include the task that it is running. */
static bool release_pending(bool wait) {
  bool any = false;
  for (struct record *record; (record = take_oldest_pending()); any = true) {
    bool waits = wait && !lt_queue_of_this_thread();
    if (waits)
      lt_fence_wait(&record->fence);
    bool is_complete = waits || lt_fence_is_complete(&record->fence);
    if (is_complete)
      release(record);
    else
      add_pending(record, true);
    records.in_progress--;
    lt_signal_notify(&records.progress);
    if (!is_complete)
      break;
  }
  return any;
}

/* Releases every pending free, and waits for those that other threads have in progress. */
static bool release_all_pending(void) {
  for (bool any = false;; any = true) {
    any |= release_pending(true);
    unsigned seen = lt_signal_read(&records.progress);
    lt_fork_lock_acquire(&records.lock);
    bool in_progress = records.in_progress, listed = records.pending_count;
    lt_fork_lock_release(&records.lock);
    if (lt_queue_of_this_thread() || (!in_progress && !listed))
      return any;
    if (!listed)
      lt_signal_wait(&records.progress, seen);
  }
}

bool lt_memory_reclaim(struct lt_device *device) {
  if (!lt_device_is_open(device))
    return false;
  bool any = release_all_pending();
  for (int kind = 0; kind < LT_MEMORY_KINDS; kind++) {
    any |= lt_quarantine_flush(&device->pools[kind]);
    any |= lt_pool_trim(&device->pools[kind]);
  }
  return any;
}

static const char *kind_name(enum lt_memory_kind kind) {
  return kind == LT_MEMORY_DEVICE ? "device" : kind == LT_MEMORY_PINNED ? "pinned host" : "managed";
}

/* Returns a number that changes whenever freed memory may have returned to the pool. */
static unsigned count_releases(struct lt_pool *pool) {
  return lt_signal_read(&records.progress) + lt_signal_read(&pool->quarantine.progress);
}

lt_status lt_block_alloc(struct lt_device *device, enum lt_memory_kind kind, size_t size,
                         struct lt_block *out) {
  LT_TRY(lt_device_open(device));
  /* Linux would overcommit for the CPU device, and kill the process when the memory was used. */
  if (size > device->info.memory && (kind == LT_MEMORY_DEVICE || lt_device_is_cpu(device)))
    return lt_fail(LT_ERR_OUT_OF_RESOURCES, "%s: cannot allocate %zu bytes: it has only %" PRIu64,
                   device->label, size, device->info.memory);
  struct lt_pool *pool = &device->pools[kind];
  if (LT_UNLIKELY(records.pending_count))
    release_pending(false);
  if (LT_UNLIKELY(pool->quarantine.closed_count))
    lt_quarantine_poll(pool);
  unsigned seen = count_releases(pool); /* another thread may reclaim first */
  lt_status error = lt_pool_alloc(pool, size, out);
  if (error && error->code == LT_ERR_OUT_OF_RESOURCES &&
      (lt_memory_reclaim(device) || count_releases(pool) != seen))
    error = lt_pool_alloc(pool, size, out);
  if (error)
    return lt_error_wrap(lt_recent_launches_annotate(device, error),
                         "%s: cannot allocate %zu bytes of %s memory", device->label, size,
                         kind_name(kind));
  return NULL;
}

static atomic_bool has_exposed_host;

bool lt_memory_has_exposed_host(void) { return has_exposed_host; }
void lt_memory_note_exposed_host(void) { has_exposed_host = true; }

static void poison_all_but(const struct lt_block *block, uintptr_t begin, uintptr_t end) {
  uintptr_t first = (uintptr_t)block->address;
  lt_memory_checker_poison(block->address, begin - first);
  lt_memory_checker_poison((void *)end, first + block->size - end);
}

lt_status lt_memory_alloc(struct lt_device *device, enum lt_memory_kind kind, size_t size,
                          size_t alignment, const void *owner, void **out) {
  LT_TRY(lt_device_open(device));
  struct lt_pool *pool = &device->pools[kind];
  alignment = lt_max(alignment, LT_ALIGNMENT);
  bool has_diagnostics = lt_diagnostics_are_on();
  size_t guard = has_diagnostics ? lt_diagnostics->guard_for(size) : 0;
  size_t margin = guard + (pool->is_checked && !lt_device_is_cpu(device) ? RED_ZONE : 0);
  size_t least = pool->limit ? LT_ALIGNMENT : 1; /* a pool aligns a smaller block less */
  /* Memory that the host uses can be mapped. A spare byte keeps a pointer to its end from also
   * pointing to the next allocation. */
  size_t spare = kind != LT_MEMORY_DEVICE && size >= least, padded;
  if (__builtin_add_overflow(lt_max(size, least), alignment - LT_ALIGNMENT + 2 * margin + spare,
                             &padded))
    padded = SIZE_MAX;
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
  uintptr_t base = lt_align_up((uintptr_t)record->block.address + margin, alignment);
  if (pool->is_checked)
    poison_all_but(&record->block, base - guard, base + size + guard);
  record->pool = pool;
  record->range = (struct lt_range){base, base + size};
  record->allocation = (struct lt_allocation){
      (void *)base, size, device, kind == LT_MEMORY_UNIFIED ? LT_MEMORY_MANAGED : kind, owner};
  record->fence = (struct lt_fence){0};

  lt_fork_lock_acquire(&records.lock);
  error = lt_range_map_insert(&records.live, &record->range);
  lt_fork_lock_release(&records.lock);
  if (error) {
    release(record);
    return error;
  }
  if (has_diagnostics)
    lt_diagnostics->allocated(&record->allocation);
  *out = (void *)base;
  return NULL;
}

static void free_after_queued_work(struct record *record) {
  size_t max_bytes = record->pool->device->info.memory / 4;
  lt_fence_record(NULL, &record->fence);
  if (record->fence.count)
    add_pending(record, false);
  else
    release(record);
  release_pending(records.pending_count > MAX_PENDING_FREES || records.pending_bytes > max_bytes);
}

void lt_block_free_exposed(struct lt_device *device, const struct lt_block *block) {
  struct lt_pool *pool = &device->pools[LT_MEMORY_DEVICE];
  struct record *record = malloc(sizeof *record);
  if (record) {
    *record = (struct record){.pool = pool, .block = *block};
    free_after_queued_work(record);
  } else {
    lt_queues_drain(NULL);
    lt_quarantine_add(pool, block);
  }
}

static void free_allocation(struct record *record) {
  if (lt_diagnostics_are_on())
    lt_diagnostics->freeing(&record->allocation);
  free_after_queued_work(record);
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
  free_allocation(LT_CONTAINER(range, struct record, range));
  return NULL;
}

void lt_memory_free_all(const void *owner) {
  for (uintptr_t next = 0;;) {
    lt_fork_lock_acquire(&records.lock);
    struct lt_range *range = lt_range_map_from(&records.live, next);
    bool owned = range && LT_CONTAINER(range, struct record, range)->allocation.owner == owner;
    if (range)
      next = range->end;
    if (owned)
      lt_range_map_remove(&records.live, range);
    lt_fork_lock_release(&records.lock);
    if (!range)
      return;
    if (owned)
      free_allocation(LT_CONTAINER(range, struct record, range));
  }
}

lt_status lt_memory_check_not_freed(struct lt_device *device, const void *address,
                                    const char *name) {
  for (int kind = 0; kind < LT_MEMORY_KINDS && lt_device_is_open(device); kind++) {
    struct lt_pool *pool = &device->pools[kind];
    if (pool->limit && (lt_pool_holds(pool, address) || lt_quarantine_holds(pool, address)))
      return lt_fail(LT_ERR_INVALID_ARGUMENT, "%s, %p, is in memory of %s that has been freed",
                     name, address, device->label);
  }
  return NULL;
}

bool lt_memory_has_allocations(void) {
  lt_fork_lock_acquire(&records.lock);
  bool has_any = records.live.count;
  lt_fork_lock_release(&records.lock);
  return has_any;
}

bool lt_memory_find(const void *address, struct lt_allocation *out) {
  lt_fork_lock_acquire(&records.lock);
  struct lt_range *range = lt_range_map_find(&records.live, (uintptr_t)address);
  if (range)
    *out = LT_CONTAINER(range, struct record, range)->allocation;
  lt_fork_lock_release(&records.lock);
  return range != NULL;
}
