/* Implements the memory pool in two levels. Whole allocations from the driver are kept in a short
 * list when they are freed. Small requests are rounded up to a size class and served from slabs,
 * each of which is one whole allocation cut into slots. All bookkeeping is in host memory, since
 * the host cannot touch a GPU's. */
#include "core/memory/pool.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory_checker.h"
#include "base/settings.h"
#include "core/device/device.h"
#include "core/memory/gpu_memory.h"

#define MIN_SLOT_SIZE ((size_t)16)
#define MAX_SLOT_SIZE (128 * LT_KIB)
#define GRANULE (64 * LT_KIB)
#define SLOTS_PER_SLAB 16 /* or more, if they would not fill a granule */

struct lt_slab {
  struct lt_list link;
  struct lt_block whole;
  unsigned size_class, slot_size;
  unsigned capacity, in_use;
  unsigned touched; /* slots from here on have never been handed out */
  uint16_t freed[]; /* a stack of touched - in_use slot numbers */
};

static size_t default_limit(const struct lt_device *device, enum lt_memory_kind kind) {
  /* Other libraries in the process cannot make the pool trim itself, so it leaves them most of the
   * memory. */
  if (kind == LT_MEMORY_DEVICE)
    return lt_min(device->info.memory / 8, 4 * LT_GIB);
  return 64 * LT_MIB;
}

void lt_pool_init(struct lt_pool *pool, struct lt_device *device, enum lt_memory_kind kind) {
  uint64_t wanted = lt_settings()->pool_limit;
  pool->device = device;
  pool->kind = kind;
  pool->limit = default_limit(device, kind);
  if (wanted != LT_UNSET)
    pool->limit = kind == LT_MEMORY_DEVICE ? wanted : lt_min(wanted, pool->limit);
  if (kind == LT_MEMORY_MANAGED || kind == LT_MEMORY_UNIFIED)
    pool->limit = 0; /* blocks that shared a page would migrate together */
  pool->is_checked =
      (lt_device_is_cpu(device) || kind != LT_MEMORY_DEVICE) && lt_memory_checker_is_on();
  /* The CPU device allocates with malloc, whose bounds and frees the checker sees by itself. */
  if (pool->is_checked && lt_device_is_cpu(device))
    pool->limit = 0;
  lt_list_init(&pool->quarantine.closed);
  for (size_t i = 0; i < LT_POOL_CLASSES; i++)
    lt_list_init(&pool->slabs[i]);
}

/* Returns the size class, and sets *rounded to its slot size. The classes are the powers of two up
 * to 1 KiB, and then four steps to each doubling. */
static unsigned size_class_of(size_t size, size_t *rounded) {
  size = lt_max(size, MIN_SLOT_SIZE);
  unsigned bits = 64 - (unsigned)__builtin_clzll(size - 1); /* size is at most 1 << bits */
  if (bits <= 10) {
    *rounded = (size_t)1 << bits;
    return bits - 4;
  }
  *rounded = lt_align_up(size, (size_t)1 << (bits - 3));
  return 7 + 4 * (bits - 11) + (unsigned)(*rounded >> (bits - 3)) - 5;
}

static void driver_free(struct lt_pool *pool, const struct lt_block *block) {
  struct lt_device *device = pool->device;
  if (block->padding)
    lt_memory_checker_verify_padding(block->address, block->padding);
  if (pool->kind == LT_MEMORY_DEVICE)
    lt_gpu_memory_remove(device, block->address);
  if (lt_device_is_open(device))
    device->backend->free(device->context, pool->kind, block->address);
}

static lt_status driver_alloc(struct lt_pool *pool, size_t size, struct lt_block *out) {
  struct lt_device *device = pool->device;
  void *address;
  lt_status error = device->backend->alloc(device->context, pool->kind, size, &address);
  if (error && error->code == LT_ERR_OUT_OF_RESOURCES && lt_pool_trim(pool))
    error = device->backend->alloc(device->context, pool->kind, size, &address);
  LT_TRY(error);
  error = pool->kind == LT_MEMORY_DEVICE ? lt_gpu_memory_add(device, address, size) : NULL;
  if (error)
    device->backend->free(device->context, pool->kind, address);
  else
    *out = (struct lt_block){.address = address, .size = size};
  return error;
}

/* The caller holds the pool's lock. */
static struct lt_block remove_idle(struct lt_pool *pool, size_t at) {
  struct lt_block block = pool->idle[at];
  pool->idle_count--;
  pool->idle_bytes -= block.size;
  memmove(&pool->idle[at], &pool->idle[at + 1], (pool->idle_count - at) * sizeof block);
  return block;
}

/* Reuses the smallest idle block that is at most an eighth too large, or else asks the driver. */
static lt_status alloc_whole(struct lt_pool *pool, size_t size, struct lt_block *out) {
  size_t best = SIZE_MAX, best_size = size + size / 8 + 1;
  lt_fork_lock_acquire(&pool->lock);
  for (size_t i = pool->idle_count; i-- > 0 && best_size != size;)
    if (pool->idle[i].size >= size && pool->idle[i].size < best_size) {
      best = i;
      best_size = pool->idle[i].size;
    }
  if (best != SIZE_MAX)
    *out = remove_idle(pool, best);
  lt_fork_lock_release(&pool->lock);
  return best != SIZE_MAX ? NULL : driver_alloc(pool, size, out);
}

/* Keeps the block, and evicts the oldest idle blocks if that is needed to stay within the
 * limits. */
static void free_whole(struct lt_pool *pool, const struct lt_block *block) {
  bool kept = false;
  while (!kept && block->size <= pool->limit) {
    struct lt_block oldest = {0};
    lt_fork_lock_acquire(&pool->lock);
    if (!pool->idle)
      pool->idle = malloc(LT_POOL_IDLE_BLOCKS * sizeof *pool->idle);
    kept = pool->idle && pool->idle_count < LT_POOL_IDLE_BLOCKS &&
           pool->idle_bytes + block->size <= pool->limit;
    if (kept) {
      pool->idle[pool->idle_count++] = *block;
      pool->idle_bytes += block->size;
    } else if (pool->idle) {
      oldest = remove_idle(pool, 0);
    }
    lt_fork_lock_release(&pool->lock);
    if (!oldest.address)
      break;
    driver_free(pool, &oldest);
  }
  if (!kept)
    driver_free(pool, block);
}

static lt_status new_slab(struct lt_pool *pool, unsigned size_class, size_t slot_size,
                          struct lt_slab **out) {
  size_t size = lt_align_up(SLOTS_PER_SLAB * slot_size, GRANULE), capacity = size / slot_size;
  struct lt_slab *slab = malloc(sizeof *slab + capacity * sizeof *slab->freed);
  if (!slab)
    return &lt_no_host_memory;
  *slab = (struct lt_slab){
      .size_class = size_class, .slot_size = (unsigned)slot_size, .capacity = (unsigned)capacity};
  lt_status error = alloc_whole(pool, size, &slab->whole);
  if (error)
    free(slab);
  else
    *out = slab;
  return error;
}

static lt_status alloc_small(struct lt_pool *pool, size_t size, struct lt_block *out) {
  unsigned size_class = size_class_of(size, &size);
  struct lt_list *slabs = &pool->slabs[size_class];
  struct lt_slab *slab = NULL;
  lt_fork_lock_acquire(&pool->lock);
  if (lt_list_is_empty(slabs)) {
    lt_fork_lock_release(&pool->lock);
    /* If there is no room for a slab, there may still be room for the request alone. */
    if (new_slab(pool, size_class, size, &slab))
      return driver_alloc(pool, size, out);
    lt_fork_lock_acquire(&pool->lock);
    lt_list_append(slabs, &slab->link);
  }
  slab = LT_CONTAINER(slabs->next, struct lt_slab, link);
  size_t slot = slab->in_use < slab->touched ? slab->freed[slab->touched - slab->in_use - 1]
                                             : slab->touched++;
  if (++slab->in_use == slab->capacity)
    lt_list_remove(&slab->link);
  lt_fork_lock_release(&pool->lock);
  *out = (struct lt_block){slab->whole.address + slot * size, size, slab, 0};
  return NULL;
}

static void free_small(struct lt_pool *pool, const struct lt_block *block) {
  struct lt_slab *slab = block->slab;
  struct lt_list *slabs = &pool->slabs[slab->size_class];
  uint16_t slot =
      (uint16_t)((uint32_t)(block->address - slab->whole.address) / (uint32_t)block->size);
  lt_fork_lock_acquire(&pool->lock);
  if (slab->in_use == slab->capacity)
    lt_list_append(slabs, &slab->link);
  slab->freed[slab->touched - slab->in_use--] = slot;
  /* Each size class keeps its last slab, even if it is empty. */
  bool frees_slab = slab->in_use == 0 && slabs->next != slabs->previous;
  if (frees_slab)
    lt_list_remove(&slab->link);
  lt_fork_lock_release(&pool->lock);
  if (frees_slab) {
    free_whole(pool, &slab->whole);
    free(slab);
  }
}

lt_status lt_pool_alloc(struct lt_pool *pool, size_t size, struct lt_block *out) {
  if (!pool->limit || size > SIZE_MAX / 2)
    return driver_alloc(pool, size, out);
  if (size <= MAX_SLOT_SIZE)
    return alloc_small(pool, size, out);
  return alloc_whole(pool, lt_align_up(size, GRANULE), out);
}

void lt_pool_free(struct lt_pool *pool, const struct lt_block *block) {
  if (block->slab)
    free_small(pool, block);
  else
    free_whole(pool, block);
}

/* The caller holds the pool's lock. */
static bool remove_anything_idle(struct lt_pool *pool, struct lt_block *out) {
  if (pool->idle_count) {
    *out = remove_idle(pool, pool->idle_count - 1);
    return true;
  }
  for (size_t i = 0; i < LT_POOL_CLASSES; i++)
    LT_LIST_EACH (link, &pool->slabs[i]) {
      struct lt_slab *slab = LT_CONTAINER(link, struct lt_slab, link);
      if (slab->in_use == 0) {
        lt_list_remove(link);
        *out = slab->whole;
        free(slab);
        return true;
      }
    }
  return false;
}

bool lt_pool_trim(struct lt_pool *pool) {
  for (bool any = false;; any = true) {
    struct lt_block block;
    lt_fork_lock_acquire(&pool->lock);
    bool found = remove_anything_idle(pool, &block);
    lt_fork_lock_release(&pool->lock);
    if (!found)
      return any;
    driver_free(pool, &block);
  }
}

static bool is_in_free_slot(const struct lt_slab *slab, const void *address) {
  if (!lt_block_holds(&slab->whole, address))
    return false;
  size_t slot = (size_t)((const char *)address - slab->whole.address) / slab->slot_size;
  for (size_t i = 0; i < slab->touched - slab->in_use; i++)
    if (slab->freed[i] == slot)
      return true;
  return slot >= slab->touched;
}

bool lt_pool_holds(struct lt_pool *pool, const void *address) {
  bool holds = false;
  lt_fork_lock_acquire(&pool->lock);
  for (size_t i = 0; i < pool->idle_count; i++)
    holds |= lt_block_holds(&pool->idle[i], address);
  for (size_t i = 0; i < LT_POOL_CLASSES; i++)
    LT_LIST_EACH (link, &pool->slabs[i])
      holds |= is_in_free_slot(LT_CONTAINER(link, struct lt_slab, link), address);
  lt_fork_lock_release(&pool->lock);
  return holds;
}
