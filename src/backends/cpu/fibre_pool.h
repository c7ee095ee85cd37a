/* A fibre pool has one fibre, with a guarded stack, for each work item of a group. Pools are costly
 * to create, so idle ones are kept for reuse. Any thread may call. */
#pragma once
#include "backends/cpu/fibre.h"
#include "base/error.h"

#define LT_ITEM_STACK (256 * LT_KIB)

/* The thread that has acquired the pool may use every field but `fibre` as it likes. */
struct lt_work_item {
  struct lt_fibre fibre;
  struct lt_work_item *next, *previous;
  void *task;
  uint32_t id[3]; /* within its group */
};

struct lt_fibre_pool {
  struct lt_fibre_pool *next_idle;
  char *stacks;
  size_t size;
  struct lt_work_item items[];
};

/* Returns a pool of at least `least` fibres. A new fibre starts in `function`, which must be the
 * same in every call, and a used fibre resumes where it stopped. May wait until another thread
 * releases a pool, so a thread must not hold two. Nothing is held after a failure. */
lt_status lt_fibre_pool_acquire(size_t least, void (*function)(struct lt_fibre *),
                                struct lt_fibre_pool **out);
void lt_fibre_pool_release(struct lt_fibre_pool *pool);
