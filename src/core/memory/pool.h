/* A pool caches freed memory of one kind on one device, so that most allocations never reach the
 * driver. Any thread may call. Calls may block in the driver, but never wait for a queue, and the
 * pool's lock is not held while the driver runs. */
#pragma once
#include "backends/backend.h"
#include "base/fork.h"
#include "base/list.h"

struct lt_device;

/* A block is aligned to LT_ALIGNMENT, or to its size rounded up to a power of two if that is
 * less. */
struct lt_block {
  char *address;
  size_t size;          /* at least what was asked for */
  struct lt_slab *slab; /* null if the block is a whole allocation of the driver's */
  size_t padding;       /* see lt_block_poison_padding */
};

static inline bool lt_block_holds(const struct lt_block *block, const void *address) {
  return (uintptr_t)address - (uintptr_t)block->address < block->size;
}

/* The state of quarantine.c. The pool's lock protects the batches. */
struct lt_quarantine {
  struct lt_quarantine_batch *open;
  struct lt_list closed; /* oldest first */
  atomic_size_t closed_count, bytes;

  /* The batches that threads have taken out, and have neither put back nor released. `progress` is
   * notified each time the number falls. */
  atomic_uint in_progress;
  struct lt_signal progress;
};

enum { LT_POOL_CLASSES = 36, LT_POOL_IDLE_BLOCKS = 256 };

struct lt_pool {
  struct lt_fork_lock lock;
  struct lt_device *device;
  enum lt_memory_kind kind;
  size_t limit;    /* on idle_bytes; 0 switches the pool off */
  bool is_checked; /* the host can address the memory, and a memory checker is on */

  struct lt_list slabs[LT_POOL_CLASSES]; /* for each small size, those that have a free slot */
  struct lt_block *idle;                 /* whole allocations, oldest first */
  size_t idle_count, idle_bytes;

  struct lt_quarantine quarantine;
};

/* The device must have a context. */
void lt_pool_init(struct lt_pool *pool, struct lt_device *device, enum lt_memory_kind kind);

/* `size` must not be 0. If the driver runs out of memory, this trims the pool and tries once more.
 * After a failure nothing is held, and the error is the backend's, without the device's label. */
lt_status lt_pool_alloc(struct lt_pool *pool, size_t size, struct lt_block *out);

/* No queued work may still use the block, because another thread can allocate it at once. */
void lt_pool_free(struct lt_pool *pool, const struct lt_block *block);

/* Returns all idle memory to the driver. Returns false if there was none. */
bool lt_pool_trim(struct lt_pool *pool);

/* Whether the address is in memory that the pool holds and has not handed out. */
bool lt_pool_holds(struct lt_pool *pool, const void *address);
