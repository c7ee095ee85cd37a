/* Remembers each queue's latest kernels, for drivers that report a fault without saying whose it
 * is, and at whichever call comes next. Any thread may call. */
#pragma once
#include <stdatomic.h>

#include "base/error.h"
#include "base/list.h"

struct lt_device;
struct lt_program;
struct lt_queue;
struct lt_symbol;

enum { LT_RECENT_LAUNCHES = 32 };

/* Part of a queue. Starts as zeros. */
struct lt_recent_launches {
  struct lt_list link;
  struct lt_recent_launch {
    _Atomic(const struct lt_symbol *) kernel;
    _Atomic uint64_t sequence;
  } latest[LT_RECENT_LAUNCHES];
};

void lt_recent_launches_track(struct lt_queue *queue);
void lt_recent_launches_untrack(struct lt_queue *queue);

static inline void lt_recent_launches_add(struct lt_recent_launches *suspects,
                                          const struct lt_symbol *kernel, uint64_t sequence) {
  struct lt_recent_launch *place = &suspects->latest[sequence % LT_RECENT_LAUNCHES];
  atomic_store_explicit(&place->kernel, kernel, memory_order_release);
  atomic_store_explicit(&place->sequence, sequence, memory_order_release);
}

/* Before the program's symbols are freed. */
void lt_recent_launches_forget(const struct lt_program *program);

/* If the error could be a fault, adds the device's kernels that are not known to have finished. */
LT_API LT_COLD lt_status lt_recent_launches_annotate(const struct lt_device *device,
                                                     lt_status error);
