/* Chooses a hardware queue for each stream, and turns its kernels and barriers into packets. */
#include "backends/hsa/stream.h"

static bool suits(struct lt_hsa_queue *queue, const struct lt_hsa_stream *stream) {
  return queue->last_stream == stream || !lt_hsa_is_pending(queue->last_signal);
}

/* Prefers a queue that is idle or was last used by this stream, then a new queue, and otherwise
 * takes the queues in rotation. */
static lt_status find_queue(struct lt_hsa_stream *stream) {
  struct lt_hsa_gpu *gpu = stream->gpu;
  unsigned count = gpu->queue_count;
  for (unsigned i = 0; i < count; i++)
    if (suits(&gpu->queues[i], stream)) {
      stream->queue = &gpu->queues[i];
      return NULL;
    }
  if (count < LT_HSA_SHARED_QUEUES) {
    lt_lock_acquire(&gpu->queues_lock);
    lt_status error =
        gpu->queue_count == count ? lt_hsa_queue_create(gpu, &gpu->queues[count]) : NULL;
    if (!error && gpu->queue_count == count)
      gpu->queue_count++;
    lt_lock_release(&gpu->queues_lock);
    if (!error)
      stream->queue = &gpu->queues[count];
    if (!error || !count)
      return error;
  }
  stream->queue = &gpu->queues[gpu->turn++ % count];
  return NULL;
}

/* A stream stays on its queue while it relies on that queue's order to hold its next
 * packet back. */
lt_status lt_hsa_choose_queue(struct lt_hsa_stream *stream) {
  bool is_tied = stream->is_exported || (stream->last_signal && !stream->last_was_copy);
  return is_tied || (stream->queue && suits(stream->queue, stream)) ? NULL : find_queue(stream);
}

static lt_status write_packet(struct lt_hsa_stream *stream, const union lt_hsa_packet *packet) {
  hsa_queue native = stream->queue->native;
  const struct lt_hsa_queue_layout *layout = (const struct lt_hsa_queue_layout *)native;
  uint64_t index = lt_hsa.queue_add_write_index_relaxed(native, 1);

  /* One slot stays free: the read index may have passed a kernel that still reads its packet. */
  for (struct lt_spin spin = {0};
       LT_UNLIKELY(index - lt_hsa.queue_load_read_index_scacquire(native) >= layout->size - 1);)
    LT_TRY(lt_hsa_back_off(stream->gpu, &spin));

  lt_hsa_queue_publish(stream->queue, index, packet);
  stream->exported_index = index + 1;
  return NULL;
}

/* Ends the step that has begun by writing `packet`. The step takes a reference to `held`, if that
 * is not null. `signalled` is `held`, or null for the step's plain signal. */
static lt_status issue(struct lt_hsa_stream *stream, union lt_hsa_packet *packet,
                       struct lt_hsa_marker *held, const struct lt_hsa_marker *signalled,
                       const struct lt_amd_kernel *kernel) {
  struct lt_hsa_step *step = lt_hsa_step_at(stream, stream->issued);
  struct lt_hsa_queue *queue = stream->queue;
  if (!signalled) {
    if (LT_UNLIKELY(!step->plain.handle))
      LT_TRY(LT_HSA(amd_signal_create, 0, 0, NULL, LT_HSA_AMD_SIGNAL_AMD_GPU_ONLY, &step->plain));
    atomic_store_explicit(&step->kernel, kernel, memory_order_release);
    lt_hsa.signal_silent_store_relaxed(step->plain, 1);
  }
  hsa_signal completion = packet->barrier.completion = signalled ? signalled->signal : step->plain;
  if (held)
    held->references++;

  /* The step is recorded before the packet is written, so that a fault handler finds it. Writing
   * fails only if the GPU has failed. */
  lt_lock_acquire(&queue->lock);
  lt_hsa_step_end(stream, completion, held);
  stream->last_was_copy = false;
  lt_status error = write_packet(stream, packet);
  atomic_store_explicit(&queue->last_stream, stream, memory_order_relaxed);
  atomic_store_explicit(&queue->last_signal, completion.handle, memory_order_release);
  lt_lock_release(&queue->lock);
  return error;
}

/* The packet's first dependency is the stream's last step, unless that is on the same queue. */
static union lt_hsa_packet barrier_packet(const struct lt_hsa_stream *stream) {
  return (union lt_hsa_packet){
      .barrier = {.header = LT_HSA_PACKET_TYPE_BARRIER_AND | LT_HSA_IN_ORDER,
                  .awaited = {{stream->last_was_copy ? stream->last_signal : 0}}}};
}

lt_status lt_hsa_dispatch(struct lt_hsa_stream *stream, union lt_hsa_packet *packet,
                          const struct lt_amd_kernel *kernel) {
  if (stream->last_was_copy) {
    union lt_hsa_packet barrier = barrier_packet(stream);
    lt_lock_acquire(&stream->queue->lock);
    lt_status error = write_packet(stream, &barrier);
    lt_lock_release(&stream->queue->lock);
    LT_TRY(error);
  }
  packet->dispatch.header = LT_HSA_PACKET_TYPE_KERNEL_DISPATCH | LT_HSA_IN_ORDER;
  return issue(stream, packet, NULL, NULL, kernel);
}

lt_status lt_hsa_barrier(struct lt_hsa_stream *stream, struct lt_hsa_marker *marker, bool awaits) {
  LT_TRY(lt_hsa_step_begin(stream));
  LT_TRY(lt_hsa_choose_queue(stream));
  union lt_hsa_packet packet = barrier_packet(stream);
  if (awaits)
    packet.barrier.awaited[1] = marker->signal;
  return issue(stream, &packet, marker, awaits ? NULL : marker, NULL);
}

lt_status lt_hsa_stream_cover_external_work(struct lt_hsa_stream *stream) {
  if (LT_LIKELY(!stream->is_exported))
    return NULL;
  LT_TRY(lt_hsa_failure(stream->gpu));
  return lt_hsa.queue_load_write_index_relaxed(stream->exported.native) == stream->exported_index
             ? NULL
             : lt_hsa_barrier(stream, NULL, false);
}

static lt_status export_locked(struct lt_hsa_stream *stream) {
  LT_TRY(lt_hsa_failure(stream->gpu));
  if (!stream->exported.native)
    LT_TRY(lt_hsa_queue_create(stream->gpu, &stream->exported));
  stream->queue = &stream->exported;
  stream->is_exported = true;
  stream->last_was_copy = true; /* like a copy, the last step is not on this queue */
  return lt_hsa_barrier(stream, NULL, false);
}

lt_status lt_hsa_stream_export_queue(void *context, void *handle, void **queue) {
  (void)context;
  struct lt_hsa_stream *stream = handle;
  lt_lock_acquire(&stream->lock);
  lt_status error = stream->is_exported ? NULL : export_locked(stream);
  lt_lock_release(&stream->lock);
  if (!error)
    *queue = stream->exported.native;
  return error;
}
