/* Keeps idle stream contexts, and moves data through their scratch memory. */
#include "mapping/stream_context.h"

#include <stdlib.h>

#include "base/copy.h"
#include "core/memory/memory.h"

#define LARGEST_KEPT_WORKSPACE (4 * LT_MIB)

/* Threads take turns at the cache slots, so that each mostly finds the context that it left. */
static _Atomic(struct lt_stream_context *) *own_slot(struct lt_map_device *device) {
  static atomic_uint threads;
  static LT_THREAD_LOCAL unsigned number;
  if (LT_UNLIKELY(!number))
    number = atomic_fetch_add(&threads, 1) + 1;
  return &device->cache_slots[number % LT_CONTEXT_CACHE_SLOTS].context;
}

/* Taking from other threads' slots keeps the contexts as few as the constructs that run at once. */
static struct lt_stream_context *take_any_idle(struct lt_map_device *device) {
  lt_fork_lock_acquire(&device->contexts_lock);
  struct lt_stream_context *context = device->spare_contexts;
  if (context)
    device->spare_contexts = context->next;
  lt_fork_lock_release(&device->contexts_lock);
  for (size_t i = 0; !context && i < LT_CONTEXT_CACHE_SLOTS; i++)
    if (atomic_load_explicit(&device->cache_slots[i].context, memory_order_relaxed))
      context = atomic_exchange(&device->cache_slots[i].context, NULL);
  return context;
}

lt_status lt_stream_context_acquire(struct lt_map_device *device, struct lt_stream_context **out) {
  struct lt_stream_context *context = atomic_exchange(own_slot(device), NULL);
  if (LT_UNLIKELY(!context))
    context = take_any_idle(device);
  if (!context) {
    context = calloc(1, sizeof *context);
    if (!context)
      return &lt_no_host_memory;
    context->device = device->core;
    lt_status error = lt_queue_borrow(device->core, &context->queue);
    if (error) {
      free(context);
      return error;
    }
  }
  *out = context;
  return NULL;
}

static void free_device_block(struct lt_stream_context *context, struct lt_block *block) {
  if (block->address)
    lt_block_free(context->device, LT_MEMORY_DEVICE, block);
  *block = (struct lt_block){0};
}

void lt_stream_context_release(struct lt_map_device *device, struct lt_stream_context *context) {
  context->used = context->small_copies = 0;
  if (LT_UNLIKELY(context->batch.pieces)) /* the construct failed */
    lt_copy_batch_free(&context->batch);
  context->unsent = context->requested = (struct lt_range){0};
  if (context->workspace.size > LARGEST_KEPT_WORKSPACE)
    free_device_block(context, &context->workspace);
  context = atomic_exchange(own_slot(device), context);
  if (LT_LIKELY(!context))
    return;
  lt_fork_lock_acquire(&device->contexts_lock);
  context->next = device->spare_contexts;
  device->spare_contexts = context;
  lt_fork_lock_release(&device->contexts_lock);
}

void lt_stream_context_prepare_scratch(struct lt_stream_context *context) {
  if (context->mirror.address || lt_device_is_cpu(context->device))
    return;
  if (lt_block_alloc(context->device, LT_MEMORY_DEVICE, LT_SCRATCH_BYTES, &context->scratch) ||
      lt_block_alloc(context->device, LT_MEMORY_PINNED, LT_SCRATCH_BYTES, &context->mirror))
    free_device_block(context, &context->scratch);
}

char *lt_stream_context_alloc_scratch(struct lt_stream_context *context, size_t size) {
  if (lt_stream_context_scratch_cost(size) > lt_stream_context_scratch_room(context))
    return NULL;
  size_t alignment = 16;
  while (alignment < lt_min(size, LT_ALIGNMENT))
    alignment *= 2;
  size_t offset = lt_align_up(context->used, alignment);
  context->used = offset + size;
  return context->scratch.address + offset;
}

lt_status lt_stream_context_workspace(struct lt_stream_context *context, size_t size, char **out) {
  if (size > context->workspace.size) {
    free_device_block(context, &context->workspace);
    LT_TRY(lt_block_alloc(context->device, LT_MEMORY_DEVICE, size, &context->workspace));
  }
  *out = context->workspace.address;
  return NULL;
}

/* Returns at least `used` for an address outside the scratch memory. */
static size_t offset_of(const struct lt_stream_context *context, const char *address) {
  return (uintptr_t)address - (uintptr_t)context->scratch.address;
}

static void widen(struct lt_range *range, size_t offset, size_t size) {
  range->begin = range->end ? lt_min(range->begin, offset) : offset;
  range->end = lt_max(range->end, offset + size);
}

lt_status lt_stream_context_upload(struct lt_stream_context *context, char *to, const void *from,
                                   size_t size, bool transient) {
  size_t offset = offset_of(context, to);
  if (offset < context->used) {
    lt_copy_bytes(context->mirror.address + offset, from, size);
    widen(&context->unsent, offset, size);
    return NULL;
  }
  if (transient)
    return lt_queue_write(context->queue, to, from, size);
  return lt_queue_copy(context->queue, &(struct lt_copy){to, context->device, from, NULL, size});
}

lt_status lt_stream_context_download(struct lt_stream_context *context, void *to, const char *from,
                                     size_t size) {
  size_t offset = offset_of(context, from);
  if (offset >= context->used)
    return lt_queue_copy(context->queue, &(struct lt_copy){to, NULL, from, context->device, size});
  lt_copy_bytes(to, context->mirror.address + offset, size);
  return NULL;
}

lt_status lt_stream_context_send_scratch(struct lt_stream_context *context) {
  size_t at = context->unsent.begin, size = context->unsent.end - at;
  if (!size)
    return NULL;
  return lt_queue_copy(context->queue,
                       &(struct lt_copy){context->scratch.address + at, context->device,
                                         context->mirror.address + at, NULL, size});
}

void lt_stream_context_request(struct lt_stream_context *context, const char *address,
                               size_t size) {
  if (offset_of(context, address) < context->used)
    widen(&context->requested, offset_of(context, address), size);
}

lt_status lt_stream_context_fetch_scratch(struct lt_stream_context *context) {
  size_t at = context->requested.begin, size = context->requested.end - at;
  if (!size)
    return NULL;
  return lt_queue_copy(context->queue,
                       &(struct lt_copy){context->mirror.address + at, NULL,
                                         context->scratch.address + at, context->device, size});
}
