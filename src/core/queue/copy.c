/* Implements copies, and chooses a method for each:
 *
 *   host to host               memmove, on several threads if it is large
 *   GPU to GPU                 on the stream, or through the host if the two are not peers
 *   GPU and pinned memory      on the stream
 *   GPU and pageable memory    on the stream or as a pending readback, if that would not block;
 *                              otherwise by the driver, a bounce buffer or staging.c */
#include "core/queue/copy.h"

#include <stdlib.h>
#include <string.h>

#include "base/copy.h"
#include "base/parallel.h"
#include "core/memory/pinned_pages.h"

/* On an idle queue, a copy this short finishes before the queue's thread could wake up. */
#define SHORT_COPY (256 * LT_KIB)

#define MIN_CHUNK (8 * LT_MIB) /* of a copy within the host, for one thread */
#define NON_TEMPORAL_THRESHOLD (64 * LT_MIB)
enum { MAX_COPY_THREADS = 8 };

#define PEER_BUFFER (64 * LT_MIB)
#define BOUNCE_BUFFER (256 * LT_KIB)

static void advance(struct lt_copy *copy, size_t size) {
  copy->to = (char *)copy->to + size;
  copy->from = (const char *)copy->from + size;
  copy->size -= size;
}

/* Replaces the CPU device with null, since its memory is the host's. In the rest of this file, a
 * device in an lt_copy is therefore a GPU. */
static struct lt_copy normalise(const struct lt_copy *copy) {
  struct lt_copy normal = *copy;
  if (normal.to_device && lt_device_is_cpu(normal.to_device))
    normal.to_device = NULL;
  if (normal.from_device && lt_device_is_cpu(normal.from_device))
    normal.from_device = NULL;
  return normal;
}

struct parallel_copy {
  const struct lt_copy *copy;
  size_t chunk;
  atomic_size_t next_offset;
};

static void copy_chunks(void *argument) {
  struct parallel_copy *job = argument;
  const struct lt_copy *copy = job->copy;
  for (size_t at; (at = atomic_fetch_add(&job->next_offset, job->chunk)) < copy->size;) {
    char *to = (char *)copy->to + at;
    const char *from = (const char *)copy->from + at;
    size_t size = lt_min(job->chunk, copy->size - at);
    if (copy->size >= NON_TEMPORAL_THRESHOLD)
      lt_copy_non_temporal(to, from, size);
    else
      memcpy(to, from, size);
  }
}

static void copy_within_host(const struct lt_copy *copy) {
  uintptr_t to = (uintptr_t)copy->to, from = (uintptr_t)copy->from;
  size_t threads = lt_min(copy->size / MIN_CHUNK, MAX_COPY_THREADS);
  if (threads < 2 || (to > from ? to - from : from - to) < copy->size) {
    lt_copy_bytes(copy->to, copy->from, copy->size);
    return;
  }
  struct parallel_copy job = {copy, lt_align_up(lt_divide_up(copy->size, threads), 4 * LT_KIB), 0};
  lt_parallel_run((unsigned)threads, copy_chunks, &job);
}

/* Copies between GPUs that cannot reach each other, such as those of two vendors. */
static lt_status copy_through_host(struct lt_copy copy) {
  void *buffer = malloc(lt_min(copy.size, PEER_BUFFER));
  lt_status error = buffer ? NULL : &lt_no_host_memory;
  while (copy.size && !error) {
    size_t size = lt_min(copy.size, PEER_BUFFER);
    error = lt_copy_now(&(struct lt_copy){buffer, NULL, copy.from, copy.from_device, size});
    if (!error)
      error = lt_copy_now(&(struct lt_copy){copy.to, copy.to_device, buffer, NULL, size});
    advance(&copy, size);
  }
  free(buffer);
  return error;
}

/* The copy's devices must be open. */
static bool must_go_through_host(const struct lt_copy *copy) {
  const struct lt_device *to = copy->to_device, *from = copy->from_device;
  if (!to || !from || to == from)
    return false;
  const struct lt_stream_ops *ops = to->backend->streams;
  return to->backend != from->backend ||
         (ops->reaches_peer && !(ops->reaches_peer(to->context, from->context) &&
                                 ops->reaches_peer(from->context, to->context)));
}

static lt_status open_devices(const struct lt_copy *copy) {
  if (copy->to_device)
    LT_TRY(lt_device_open(copy->to_device));
  return copy->from_device ? lt_device_open(copy->from_device) : NULL;
}

static lt_status put_on_stream(struct lt_queue *queue, const struct lt_copy *copy, size_t size) {
  void *to_context = copy->to_device ? copy->to_device->context : NULL;
  void *from_context = copy->from_device ? copy->from_device->context : NULL;
  struct lt_device *device = queue->device;
  /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every queue has a device */
  void *context = device->context;
  return lt_queue_issue(
      queue, queue->ops->copy(context, queue->stream, lt_pinned_alias(device, copy->to), to_context,
                              lt_pinned_alias(device, copy->from), from_context, size));
}

lt_status lt_queue_upload_async(struct lt_queue *queue, void *to, const void *bytes, size_t size) {
  struct lt_device *device = queue->device;
  if (!queue->ops->upload)
    return size > LT_PROMPT_UPLOAD
               ? &lt_would_block
               : put_on_stream(queue, &(struct lt_copy){to, device, bytes, NULL, size}, size);
  bool taken = true;
  lt_status error = queue->ops->upload(device->context, queue->stream, lt_pinned_alias(device, to),
                                       bytes, size, &taken);
  return error || taken ? lt_queue_issue(queue, error) : &lt_would_block;
}

static lt_status bounce_through(struct lt_queue *queue, struct lt_copy copy,
                                const struct lt_block *buffer) {
  for (size_t size; (size = lt_min(copy.size, buffer->size)); advance(&copy, size)) {
    struct lt_copy part = copy;
    if (copy.to_device)
      part.from = memcpy(buffer->address, copy.from, size);
    else
      part.to = buffer->address;
    LT_TRY(put_on_stream(queue, &part, size));
    LT_TRY(lt_queue_sync_stream(queue));
    if (copy.from_device)
      lt_copy_bytes(copy.to, buffer->address, size);
  }
  return NULL;
}

/* Copies through a pinned bounce buffer, for a driver that cannot copy pageable memory. The buffer
 * comes straight from the pool, because lt_block_alloc may wait for this very queue. */
static lt_status bounce(struct lt_queue *queue, const struct lt_copy *copy) {
  struct lt_pool *pool = &queue->device->pools[LT_MEMORY_PINNED];
  struct lt_block buffer;
  LT_TRY(lt_device_wrap_error(queue->device,
                              lt_pool_alloc(pool, lt_min(copy->size, BOUNCE_BUFFER), &buffer)));
  lt_status error = bounce_through(queue, *copy, &buffer);
  lt_pool_free(pool, &buffer);
  return error;
}

/* Returns &lt_would_block if every method would have to wait. */
static lt_status copy_pageable_async(struct lt_queue *queue, const struct lt_copy *copy) {
  /* If a kernel on the queue can reach pageable memory, a copy must touch it in stream order, which
   * only the driver can arrange. A borrowed queue has no kernel that could tell the difference. */
  bool keeps_order = queue->device->info.reaches_host_memory && !queue->is_borrowed;
  if (keeps_order && !lt_queue_stream_is_idle(queue))
    return &lt_would_block;
  if (copy->from_device)
    return copy->size <= LT_READBACK_BYTES && !keeps_order
               ? lt_readback_add(queue, copy->to, copy->from, copy->size)
               : &lt_would_block;
  if (lt_readback_overlaps(queue, copy->from, copy->size))
    return &lt_would_block;
  return lt_queue_upload_async(queue, copy->to, copy->from, copy->size);
}

static lt_status copy_pageable(struct lt_queue *queue, const struct lt_copy *copy, bool may_block) {
  lt_status outcome = copy_pageable_async(queue, copy);
  if (outcome != &lt_would_block || !may_block)
    return outcome;
  LT_TRY(lt_queue_sync_stream(queue));
  bool staged = false;
  if (queue->ops->upload ? copy->size >= 2 * BOUNCE_BUFFER
                         : lt_staging_pays(queue->device, copy->size))
    LT_TRY(lt_staging_copy(queue->device, copy, &staged));
  if (staged)
    return NULL;
  return queue->ops->upload ? bounce(queue, copy) : put_on_stream(queue, copy, copy->size);
}

static lt_status copy_pinned(struct lt_queue *queue, const struct lt_copy *copy, bool may_block) {
  /* A pending readback may target this memory, if its page has since been pinned for a neighbouring
   * range. */
  if (lt_readback_overlaps(queue, copy->to_device ? copy->from : copy->to, copy->size))
    LT_TRY(may_block ? lt_queue_sync_stream(queue) : &lt_would_block);
  return put_on_stream(queue, copy, copy->size);
}

/* Copies between a GPU and the host. The driver refuses a copy that runs into or out of a pinned
 * range, so the copy is split at those boundaries. */
static lt_status copy_with_host(struct lt_queue *queue, struct lt_copy *copy, bool may_block) {
  while (copy->size) {
    const void *host = copy->to_device ? copy->from : copy->to;
    size_t pinned = lt_min(lt_pinned_extent(queue->device, host), copy->size);
    struct lt_copy part = *copy;
    part.size = pinned ? pinned : lt_pinned_distance(queue->device, host, copy->size);
    if (!part.size) /* a failed driver reports even pinned memory as pageable */
      part.size = copy->size;
    LT_TRY(pinned ? copy_pinned(queue, &part, may_block) : copy_pageable(queue, &part, may_block));
    advance(copy, part.size);
  }
  return NULL;
}

static lt_status copy_operation(struct lt_queue *queue, void *parameters, bool may_block) {
  struct lt_copy *copy = parameters;
  may_block = may_block || (copy->size <= SHORT_COPY && lt_queue_stream_is_idle(queue));
  if ((copy->to_device != queue->device && copy->from_device != queue->device) ||
      must_go_through_host(copy)) {
    if (!may_block)
      return &lt_would_block;
    LT_TRY(lt_queue_sync_stream(queue));
    return lt_copy_now(copy);
  }
  if (copy->to_device && copy->from_device)
    return put_on_stream(queue, copy, copy->size);
  return copy_with_host(queue, copy, may_block);
}

lt_status lt_queue_copy(struct lt_queue *queue, const struct lt_copy *copy) {
  struct lt_copy normal = normalise(copy);
  if (!normal.size)
    return NULL;
  /* A borrowed queue with no stream never has earlier work to wait for. */
  if (queue->is_borrowed && !queue->ops && !normal.to_device && !normal.from_device) {
    copy_within_host(&normal);
    return NULL;
  }
  LT_TRY(open_devices(&normal));
  return lt_queue_submit(queue, copy_operation, &normal, sizeof normal,
                         (struct lt_task_payload){0});
}

lt_status lt_copy_now(const struct lt_copy *copy) {
  struct lt_copy normal = normalise(copy);
  struct lt_device *gpu = normal.to_device ? normal.to_device : normal.from_device;
  if (!normal.size)
    return NULL;
  if (!gpu) {
    copy_within_host(&normal);
    return NULL;
  }
  LT_TRY(open_devices(&normal));
  if (must_go_through_host(&normal))
    return copy_through_host(normal);
  /* Where the stream's own GPU moves the bytes, use the source's, because writing to a peer is
   * faster than reading from it. */
  if (normal.from_device && gpu->backend->streams->reaches_peer)
    gpu = normal.from_device;
  struct lt_queue *queue;
  LT_TRY(lt_queue_borrow(gpu, &queue));
  return lt_queue_finish(queue, lt_queue_copy(queue, &normal));
}

/* Whether the device may read the host's bytes after the call that uploads them has returned. */
static bool is_read_later(const struct lt_queue *queue, const void *bytes, size_t size) {
  const struct lt_device *device = queue->device;
  return queue->ops &&
         ((device->info.reaches_host_memory && !queue->ops->upload) ||
          lt_pinned_extent(device, bytes) || lt_pinned_distance(device, bytes, size) < size);
}

lt_status lt_queue_write(struct lt_queue *queue, void *to, const void *bytes, size_t size) {
  struct lt_copy copy = {to, queue->device, bytes, NULL, size};
  if (!size || !is_read_later(queue, bytes, size))
    return lt_queue_copy(queue, &copy);
  lt_status outcome = lt_readback_overlaps(queue, bytes, size)
                          ? &lt_would_block
                          : lt_readback_buffer_upload(queue, to, bytes, size);
  if (outcome != &lt_would_block)
    return outcome;
  LT_TRY(lt_queue_copy(queue, &copy));
  return lt_queue_sync_stream(queue);
}
