#include "diagnostics/check/allocations.h"

#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "core/queue/instrumentation.h"

struct allocation {
  struct lt_buffer buffer;
  unsigned references;
};

void lt_allocation_watch(const struct lt_allocation *about, struct lt_mention origin) {
  struct allocation *allocation = lt_settings()->check ? malloc(sizeof *allocation) : NULL;
  if (!allocation)
    return;
  uintptr_t base = (uintptr_t)about->base;
  *allocation = (struct allocation){{{base, base + about->size},
                                     about->kind == LT_MEMORY_PINNED ? NULL : about->device,
                                     LT_BUFFER_ALLOCATION,
                                     lt_guard_for(about->size),
                                     .origin = origin},
                                    1};
  lt_check_lock();
  lt_buffer_add(&allocation->buffer);
  if (!allocation->buffer.is_in_table)
    free(allocation);
  lt_check_unlock();
}

static struct allocation *allocation_at(uintptr_t address) {
  struct lt_buffer *buffer = lt_buffer_at(address);
  return buffer && buffer->kind == LT_BUFFER_ALLOCATION
             ? LT_CONTAINER(buffer, struct allocation, buffer)
             : NULL;
}

static void let_go(struct allocation *allocation) {
  if (--allocation->references == 0)
    free(allocation);
}

void lt_allocation_forget(const struct lt_allocation *about) {
  if (!lt_settings()->check)
    return;
  lt_check_lock();
  struct allocation *allocation = allocation_at((uintptr_t)about->base);
  if (allocation) {
    if (allocation->references == 1) /* or else a kernel is about to be blamed */
      lt_buffer_inspect(&allocation->buffer, allocation->buffer.origin, NULL);
    lt_buffer_remove(&allocation->buffer);
    let_go(allocation);
  }
  lt_check_unlock();
}

/* Memory that is freed meanwhile is not reused until the queue has done this too. */
struct visit {
  const struct lt_subject *kernel;
  size_t count;
  struct allocation *allocations[];
};

static void end_visit(struct visit *visit, bool has_run) {
  lt_check_lock();
  for (size_t i = 0; i < visit->count; i++) {
    const struct lt_buffer *buffer = &visit->allocations[i]->buffer;
    if (has_run)
      lt_buffer_inspect(buffer, (struct lt_mention){visit->kernel->place, buffer->origin.name},
                        visit->kernel->name);
    let_go(visit->allocations[i]);
  }
  lt_check_unlock();
  free(visit);
}

static bool visit_step(struct lt_queue *queue, void *visit, bool may_block) {
  if (may_block)
    end_visit(visit, !lt_queue_sync_in_step(queue));
  return may_block;
}

void lt_allocations_inspect(struct lt_queue *queue, const struct lt_subject *kernel,
                            const void *words, size_t size) {
  struct visit *visit = lt_settings()->check ? malloc(sizeof *visit + size) : NULL;
  if (!visit)
    return;
  *visit = (struct visit){.kernel = kernel};
  lt_check_lock();
  for (size_t at = 0; at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
    uintptr_t word;
    memcpy(&word, (const char *)words + at, sizeof word);
    struct allocation *allocation = allocation_at(word);
    if (allocation) {
      allocation->references++;
      visit->allocations[visit->count++] = allocation;
    }
  }
  lt_check_unlock();
  if (!visit->count || lt_queue_step(queue, visit_step, visit))
    end_visit(visit, false);
}
