/* Creates fibre pools, each with its stacks in one mapping, and keeps a list of the idle ones. It
 * also bounds the number of stacks where the system limits it. */
#include "backends/cpu/fibre_pool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/fork.h"

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13 */
#endif

/* These are multiples of every page size. Only a frame larger than the guard could skip over it. */
#define GUARD (64 * LT_KIB)
#define STAGGER (64 * LT_KIB)
#define SLOT (GUARD + LT_ITEM_STACK + STAGGER)

/* Before Linux 6.13, a stack and its guard take two of the 65,530 mappings that a process may have.
 * Beyond this many such stacks, threads wait for the pools that exist. */
enum { MAX_MAPPED_STACKS = 16 * 1024 };

static void forget_pools_in_use(struct lt_fork_lock *lock);

static struct {
  struct lt_fork_lock lock;
  struct lt_fibre_pool *idle;
  size_t stacks; /* in all pools, idle or not */
  atomic_bool guards_need_mappings;
  struct lt_signal changed;
} pools = {.lock.in_child = forget_pools_in_use};

static void forget_pools_in_use(struct lt_fork_lock *lock) {
  (void)lock;
  pools.stacks = 0;
  for (struct lt_fibre_pool *pool = pools.idle; pool; pool = pool->next_idle)
    pools.stacks += pool->size;
  atomic_store(&pools.changed.sleepers, 0);
}

static bool install_guard(char *slot) {
  if (!atomic_load(&pools.guards_need_mappings) && madvise(slot, GUARD, MADV_GUARD_INSTALL) == 0)
    return true;
  atomic_store(&pools.guards_need_mappings, true);
  return mprotect(slot, GUARD, PROT_NONE) == 0;
}

static lt_status map_stacks(size_t count, char **out) {
  char *stacks = mmap(NULL, count * SLOT, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  bool is_ready = stacks != MAP_FAILED;
  if (is_ready) /* or the first touch of each stack would commit all of it */
    madvise(stacks, count * SLOT, MADV_NOHUGEPAGE);
  for (size_t i = 0; is_ready && i < count; i++)
    is_ready = install_guard(stacks + i * SLOT);
  if (is_ready) {
    *out = stacks;
    return NULL;
  }
  lt_status error = lt_fail(LT_ERR_OUT_OF_RESOURCES, "cannot map stacks for %zu work items: %s",
                            count, strerror(errno));
  if (stacks != MAP_FAILED)
    munmap(stacks, count * SLOT);
  return error;
}

static lt_status create_pool(size_t size, void (*function)(struct lt_fibre *),
                             struct lt_fibre_pool **out) {
  struct lt_fibre_pool *pool = calloc(1, sizeof *pool + size * sizeof *pool->items);
  if (!pool)
    return &lt_no_host_memory;
  lt_status error = map_stacks(size, &pool->stacks);
  if (error) {
    free(pool);
    return error;
  }
  pool->size = size;
  for (size_t i = 0; i < size; i++) {
    /* If the stacks' tops were at equal offsets, they would all compete for the same few sets of
     * each cache and TLB. */
    size_t extra = i * (4 * LT_KIB + 320) % STAGGER;
    lt_fibre_create(&pool->items[i].fibre, pool->stacks + i * SLOT + GUARD, LT_ITEM_STACK + extra,
                    function);
  }
  *out = pool;
  return NULL;
}

static void destroy_pool(struct lt_fibre_pool *pool) {
  for (size_t i = 0; i < pool->size; i++)
    lt_fibre_destroy(&pool->items[i].fibre);
  munmap(pool->stacks, pool->size * SLOT);
  free(pool);
}

static void release_stacks(size_t count) {
  lt_fork_lock_acquire(&pools.lock);
  pools.stacks -= count;
  lt_fork_lock_release(&pools.lock);
  lt_signal_notify(&pools.changed);
}

/* Takes an idle pool of any size. If there is none, reserves `size` stacks and returns null. Waits
 * while neither is possible. */
static struct lt_fibre_pool *take_or_reserve(size_t size) {
  for (;;) {
    unsigned seen = lt_signal_read(&pools.changed);
    lt_fork_lock_acquire(&pools.lock);
    struct lt_fibre_pool *pool = pools.idle;
    size_t most = atomic_load(&pools.guards_need_mappings) ? MAX_MAPPED_STACKS : SIZE_MAX;
    bool has_room = pools.stacks + size <= lt_min(most, lt_max_fibres);
    if (pool)
      pools.idle = pool->next_idle;
    else if (has_room)
      pools.stacks += size;
    lt_fork_lock_release(&pools.lock);
    if (pool || has_room)
      return pool;
    lt_signal_wait(&pools.changed, seen);
  }
}

lt_status lt_fibre_pool_acquire(size_t least, void (*function)(struct lt_fibre *),
                                struct lt_fibre_pool **out) {
  size_t size = 1;
  while (size < least) /* so that growing groups replace a pool only a few times */
    size *= 2;
  for (struct lt_fibre_pool *pool; (pool = take_or_reserve(size));) {
    size_t found = pool->size;
    if (found >= size) {
      *out = pool;
      return NULL;
    }
    destroy_pool(pool); /* so that there are never more pools than were once in use together */
    release_stacks(found);
  }
  lt_status error = create_pool(size, function, out);
  if (error)
    release_stacks(size);
  return error;
}

void lt_fibre_pool_release(struct lt_fibre_pool *pool) {
  lt_fork_lock_acquire(&pools.lock);
  pool->next_idle = pools.idle;
  pools.idle = pool;
  lt_fork_lock_release(&pools.lock);
  lt_signal_notify(&pools.changed);
}
