/* Remembers each queue's latest kernels, so that a fault's message can name the likely ones. Some
 * drivers report a fault at whichever call comes next, and do not say which kernel caused it. Any
 * thread may call. Adding takes no lock, and the other functions take one global lock. */
#pragma once
#include <stdatomic.h>

#include "base/error.h"
#include "base/list.h"

struct lt_device;
struct lt_program;
struct lt_queue;
struct lt_symbol;

enum { LT_RECENT_LAUNCHES = 32 };

/* A ring in each queue, indexed by the launch's sequence number. It starts as zeros. */
struct lt_recent_launches {
  struct lt_list link;
  struct lt_recent_launch {
    _Atomic(const struct lt_symbol *) kernel;
    _Atomic uint64_t sequence;
  } latest[LT_RECENT_LAUNCHES];
};

/* Call these when a queue is made, and before it is freed. They do nothing unless its backend
 * `hides_faulting_kernel`. */
void lt_recent_launches_track(struct lt_queue *queue);
void lt_recent_launches_untrack(struct lt_queue *queue);

static inline void lt_recent_launches_add(struct lt_recent_launches *launches,
                                          const struct lt_symbol *kernel, uint64_t sequence) {
  struct lt_recent_launch *entry = &launches->latest[sequence % LT_RECENT_LAUNCHES];
  atomic_store_explicit(&entry->kernel, kernel, memory_order_release);
  atomic_store_explicit(&entry->sequence, sequence, memory_order_release);
}

/* Removes the program's kernels from every ring. Call it before the program's symbols are freed. */
void lt_recent_launches_forget(const struct lt_program *program);

/* If the error could be a kernel's fault, returns it with the names of the device's kernels that
 * are not known to have finished. Otherwise returns it unchanged. `error` must not be null. */
LT_API LT_COLD lt_status lt_recent_launches_annotate(const struct lt_device *device,
                                                     lt_status error);
