/* Tracks the program's own allocations as buffers with guards. After each kernel, a step in its
 * queue checks the guards of the allocations that the kernel was passed. */
#include "diagnostics/check/allocations.h"

#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "core/queue/instrumentation.h"
#include "diagnostics/check/buffers.h"

struct allocation {
  struct lt_buffer buffer;
  unsigned references; /* one until it is freed, and one for each use in a pending check */
};

void lt_allocation_track(const struct lt_allocation *about, struct lt_variable origin) {
  struct allocation *allocation = lt_settings()->check ? malloc(sizeof *allocation) : NULL;
  if (!allocation)
    return;
  uintptr_t base = (uintptr_t)about->base;
  *allocation = (struct allocation){{{base, base + about->size},
                                     about->kind == LT_MEMORY_PINNED ? NULL : about->device,
                                     LT_BUFFER_ALLOCATION,
                                     lt_buffer_guard_size(about->size),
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

static void release(struct allocation *allocation) {
  if (--allocation->references == 0)
    free(allocation);
}

void lt_allocation_untrack(const struct lt_allocation *about) {
  if (!lt_settings()->check)
    return;
  lt_check_lock();
  struct allocation *allocation = allocation_at((uintptr_t)about->base);
  if (allocation) {
    if (allocation->references == 1) /* otherwise a pending check will name the kernel */
      lt_buffer_check_guards(&allocation->buffer, allocation->buffer.origin, NULL);
    lt_buffer_remove(&allocation->buffer);
    release(allocation);
  }
  lt_check_unlock();
}

/* The allocations whose guards are to be checked once a kernel has run. The program may free them
 * meanwhile, but the core does not reuse their memory until the queue has run this step too. */
struct pending_check {
  const struct lt_counter_key *kernel;
  size_t count;
  struct allocation *allocations[];
};

static void finish_check(struct pending_check *pending, bool has_run) {
  lt_check_lock();
  for (size_t i = 0; i < pending->count; i++) {
    const struct lt_buffer *buffer = &pending->allocations[i]->buffer;
    if (has_run)
      lt_buffer_check_guards(buffer,
                             (struct lt_variable){pending->kernel->place, buffer->origin.name},
                             pending->kernel->name);
    release(pending->allocations[i]);
  }
  lt_check_unlock();
  free(pending);
}

static bool check_step(struct lt_queue *queue, void *pending, bool may_block) {
  if (may_block)
    finish_check(pending, !lt_queue_sync_in_step(queue));
  return may_block;
}

void lt_allocations_check_guards(struct lt_queue *queue, const struct lt_counter_key *kernel,
                                 const void *arguments, size_t size) {
  struct pending_check *pending = lt_settings()->check ? malloc(sizeof *pending + size) : NULL;
  if (!pending)
    return;
  *pending = (struct pending_check){.kernel = kernel};
  lt_check_lock();
  for (size_t at = 0; at + sizeof(uintptr_t) <= size; at += sizeof(uintptr_t)) {
    uintptr_t word;
    memcpy(&word, (const char *)arguments + at, sizeof word);
    struct allocation *allocation = allocation_at(word);
    if (allocation) {
      allocation->references++;
      pending->allocations[pending->count++] = allocation;
    }
  }
  lt_check_unlock();
  if (!pending->count || lt_queue_submit_callback(queue, check_step, pending))
    finish_check(pending, false);
}
