/* Collects freed blocks in an open batch. A full batch is closed with an event that covers all the
 * GPU's work, and is released when that event is complete. */
#include "core/memory/quarantine.h"

#include <stdlib.h>

#include "base/memory_checker.h"
#include "core/queue/wait.h"

/* Each block in a batch has to be replaced from the driver once, so a batch has few large ones. */
enum { BATCH_BLOCKS = 128, BATCH_WHOLE_BLOCKS = 8 };

/* An idle GPU completes an event within this time, which is less than a driver's allocation
 * takes. */
enum { BRIEF_WAIT_NS = 20000 };

/* Under a memory checker, this much freed memory stays poisoned, as in AddressSanitizer's heap. */
#define CHECKED_BYTES (256 * LT_MIB)

struct lt_quarantine_batch {
  struct lt_list link;
  void *event; /* null if there is nothing to wait for */
  size_t count, whole_count, bytes;
  struct lt_block blocks[BATCH_BLOCKS];
};

static void *record_all_work(struct lt_device *device) {
  return lt_device_is_open(device) ? device->backend->streams->record_all_work(device->context)
                                   : NULL;
}

/* Work that has failed counts as finished. */
static bool is_complete(struct lt_device *device, void *event) {
  bool done;
  return !event || !lt_device_is_open(device) ||
         lt_poll(device, device->backend->streams->event_poll, event, &done) || done;
}

static void destroy_event(struct lt_device *device, void *event, bool waits) {
  if (!event || !lt_device_is_open(device))
    return;
  if (waits)
    lt_wait_for_event(device, event);
  device->backend->streams->event_destroy(device->context, event);
}

static void return_to_pool(struct lt_pool *pool, const struct lt_block *block) {
  if (pool->is_checked)
    lt_memory_checker_unpoison(block->address, block->size);
  lt_pool_free(pool, block);
}

/* The caller has taken the batch out of the quarantine, which counts it as `in_progress`. Another
 * thread that is out of memory waits for that count to fall. */
static void end_progress(struct lt_quarantine *quarantine) {
  quarantine->in_progress--;
  lt_signal_notify(&quarantine->progress);
}

static void release(struct lt_pool *pool, struct lt_quarantine_batch *batch, bool waits) {
  destroy_event(pool->device, batch->event, waits);
  pool->quarantine.bytes -= batch->bytes;
  for (size_t i = 0; i < batch->count; i++)
    return_to_pool(pool, &batch->blocks[i]);
  free(batch);
  end_progress(&pool->quarantine);
}

static void add_closed(struct lt_pool *pool, struct lt_quarantine_batch *batch, bool is_oldest) {
  struct lt_quarantine *quarantine = &pool->quarantine;
  lt_fork_lock_acquire(&pool->lock);
  lt_list_append(is_oldest ? quarantine->closed.next : &quarantine->closed, &batch->link);
  quarantine->closed_count++;
  lt_fork_lock_release(&pool->lock);
  end_progress(quarantine);
}

static struct lt_quarantine_batch *take_oldest_closed(struct lt_pool *pool) {
  struct lt_quarantine *quarantine = &pool->quarantine;
  struct lt_quarantine_batch *batch = NULL;
  lt_fork_lock_acquire(&pool->lock);
  if (quarantine->closed_count) {
    batch = LT_CONTAINER(quarantine->closed.next, struct lt_quarantine_batch, link);
    lt_list_remove(&batch->link);
    quarantine->closed_count--;
    quarantine->in_progress++;
  }
  lt_fork_lock_release(&pool->lock);
  return batch;
}

/* The caller holds the pool's lock. */
static struct lt_quarantine_batch *take_open(struct lt_quarantine *quarantine) {
  struct lt_quarantine_batch *batch = quarantine->open;
  quarantine->open = NULL;
  quarantine->in_progress += batch != NULL;
  return batch;
}

static void close_batch(struct lt_pool *pool, struct lt_quarantine_batch *batch) {
  batch->event = record_all_work(pool->device);
  for (struct lt_spin spin = {0}; !is_complete(pool->device, batch->event);)
    if (!lt_spin(&spin, BRIEF_WAIT_NS)) {
      add_closed(pool, batch, false);
      return;
    }
  release(pool, batch, false);
}

/* The caller holds the pool's lock. Pinned blocks are slow to replace, so they do not gather. */
static bool is_full(const struct lt_pool *pool, const struct lt_quarantine_batch *batch) {
  return batch->count == BATCH_BLOCKS ||
         batch->whole_count == (pool->kind == LT_MEMORY_DEVICE ? BATCH_WHOLE_BLOCKS : 1) ||
         batch->bytes > pool->limit / 4 || pool->idle_bytes + batch->bytes > pool->limit;
}

/* Adds the block to the open batch, and sets *full to a batch that the caller has to close. Under a
 * checker that is never the block's own, so that the block stays poisoned for a while. Returns
 * false if there is no memory for a batch. */
static bool add_to_open(struct lt_pool *pool, const struct lt_block *block,
                        struct lt_quarantine_batch **full) {
  struct lt_quarantine *quarantine = &pool->quarantine;
  lt_fork_lock_acquire(&pool->lock);
  struct lt_quarantine_batch *batch = quarantine->open;
  if (pool->is_checked && batch && (batch->count == BATCH_BLOCKS || batch->bytes > CHECKED_BYTES))
    *full = take_open(quarantine);
  if (!quarantine->open)
    quarantine->open = calloc(1, sizeof *batch);
  batch = quarantine->open;
  if (batch) {
    batch->blocks[batch->count++] = *block;
    batch->whole_count += !block->slab;
    batch->bytes += block->size;
    quarantine->bytes += block->size;
    if (!pool->is_checked && is_full(pool, batch))
      *full = take_open(quarantine);
  }
  lt_fork_lock_release(&pool->lock);
  return batch != NULL;
}

void lt_quarantine_add(struct lt_pool *pool, const struct lt_block *block) {
  struct lt_device *device = pool->device;
  if (lt_device_is_cpu(device)) {
    lt_pool_free(pool, block);
    return;
  }
  if (pool->is_checked)
    lt_memory_checker_poison(block->address, block->size);
  /* Another library may be about to allocate the memory that the pool would not keep. */
  bool goes_to_driver = block->size > pool->limit && !block->slab && !pool->is_checked;
  struct lt_quarantine_batch *full = NULL;
  if (goes_to_driver || !add_to_open(pool, block, &full)) {
    destroy_event(device, record_all_work(device), true);
    return_to_pool(pool, block);
  }
  if (!full)
    return;
  close_batch(pool, full);
  if (!pool->is_checked && pool->quarantine.bytes > device->info.memory / 4 &&
      lt_device_is_open(device))
    lt_quarantine_flush(pool);
}

void lt_quarantine_poll(struct lt_pool *pool) {
  for (struct lt_quarantine_batch *batch; (batch = take_oldest_closed(pool));) {
    if (!is_complete(pool->device, batch->event)) {
      add_closed(pool, batch, true);
      return;
    }
    release(pool, batch, false);
  }
}

bool lt_quarantine_flush(struct lt_pool *pool) {
  struct lt_quarantine *quarantine = &pool->quarantine;
  lt_fork_lock_acquire(&pool->lock);
  struct lt_quarantine_batch *batch = take_open(quarantine);
  lt_fork_lock_release(&pool->lock);
  if (batch)
    close_batch(pool, batch);
  for (bool any = batch != NULL;; any = true) {
    unsigned seen = lt_signal_read(&quarantine->progress);
    lt_fork_lock_acquire(&pool->lock);
    bool is_empty = !quarantine->in_progress && !quarantine->closed_count;
    lt_fork_lock_release(&pool->lock);
    if (is_empty)
      return any;
    batch = take_oldest_closed(pool);
    if (batch)
      release(pool, batch, true);
    else
      lt_signal_wait(&quarantine->progress, seen);
  }
}

static bool batch_holds(const struct lt_quarantine_batch *batch, const void *address) {
  for (size_t i = 0; i < batch->count; i++)
    if (lt_block_holds(&batch->blocks[i], address))
      return true;
  return false;
}

bool lt_quarantine_holds(struct lt_pool *pool, const void *address) {
  struct lt_quarantine *quarantine = &pool->quarantine;
  lt_fork_lock_acquire(&pool->lock);
  bool holds = quarantine->open && batch_holds(quarantine->open, address);
  LT_LIST_EACH (link, &quarantine->closed)
    holds |= batch_holds(LT_CONTAINER(link, struct lt_quarantine_batch, link), address);
  lt_fork_lock_release(&pool->lock);
  return holds;
}
