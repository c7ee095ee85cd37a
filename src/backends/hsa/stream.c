/* Creates streams, and keeps each stream's ring of steps and its ring buffer. stream.h
 * describes the design. */
#include "backends/hsa/stream.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

static struct lt_hsa_stream *add_stream(struct lt_hsa_gpu *gpu) {
  struct lt_hsa_stream *stream = aligned_alloc(_Alignof(struct lt_hsa_stream), sizeof *stream);
  if (!stream)
    return NULL;
  memset(stream, 0, sizeof *stream);
  stream->gpu = gpu;
  stream->next = gpu->streams;
  gpu->streams = stream;
  return stream;
}

lt_status lt_hsa_stream_create(void *context, void **out) {
  struct lt_hsa_gpu *gpu = context;
  LT_TRY(lt_hsa_failure(gpu));
  lt_lock_acquire(&gpu->spares_lock);
  struct lt_hsa_stream *stream = gpu->spare_streams;
  if (stream)
    gpu->spare_streams = stream->next_spare;
  else
    stream = add_stream(gpu);
  lt_lock_release(&gpu->spares_lock);
  if (!stream)
    return &lt_no_host_memory;
  *out = stream;
  return NULL;
}

/* Keeps the stream for reuse. Its next user's work simply runs after any work that is left. */
void lt_hsa_stream_destroy(void *context, void *handle) {
  struct lt_hsa_gpu *gpu = context;
  struct lt_hsa_stream *stream = handle;
  stream->peers = 0;
  stream->is_exported = false;
  lt_lock_acquire(&gpu->spares_lock);
  stream->next_spare = gpu->spare_streams;
  gpu->spare_streams = stream;
  lt_lock_release(&gpu->spares_lock);
}

lt_status lt_hsa_back_off(struct lt_hsa_gpu *gpu, struct lt_spin *spin) {
  if (!lt_spin(spin, LT_HSA_WAKE_NS))
    nanosleep(&(struct timespec){.tv_nsec = LT_HSA_WAKE_NS}, NULL);
  lt_hsa_probe_for_faults(gpu);
  return lt_hsa_failure(gpu);
}

static void retire_oldest(struct lt_hsa_stream *stream) {
  size_t index = atomic_load_explicit(&stream->retired, memory_order_relaxed);
  struct lt_hsa_step *step = lt_hsa_step_at(stream, index);
  if (step->marker)
    lt_hsa_marker_release(step->marker);
  stream->ring_begin = step->ring_end;
  atomic_store_explicit(&stream->retired, index + 1, memory_order_relaxed);
}

/* A step's signal is reused only when the next step has also finished, since that may be waiting
 * for it. */
static void retire_finished(struct lt_hsa_stream *stream) {
  size_t issued = stream->issued;
  if (lt_hsa_is_pending(stream->last_signal)) {
    while (stream->retired + 1 < issued &&
           !lt_hsa_is_pending(lt_hsa_step_at(stream, stream->retired + 1)->completion))
      retire_oldest(stream);
    return;
  }
  /* The stream is idle. Restarting both rings means that a stream which is often waited for touches
   * only a few signals and cache lines. */
  atomic_store_explicit(&stream->last_signal, 0, memory_order_release);
  while (stream->retired < issued)
    retire_oldest(stream);
  atomic_store_explicit(&stream->issued, 0, memory_order_relaxed);
  atomic_store_explicit(&stream->retired, 0, memory_order_relaxed);
  stream->ring_begin = stream->ring_end = 0;
  stream->last_was_copy = false;
}

lt_status lt_hsa_step_begin(struct lt_hsa_stream *stream) {
  LT_TRY(lt_hsa_failure(stream->gpu));
  for (struct lt_spin spin = {0};;) {
    retire_finished(stream);
    if (LT_LIKELY(stream->issued - stream->retired < LT_HSA_STEPS))
      return NULL;
    LT_TRY(lt_hsa_back_off(stream->gpu, &spin));
  }
}

lt_status lt_hsa_step_reserve(struct lt_hsa_stream *stream, size_t size, size_t alignment,
                              bool may_wait, char **out) {
  if (LT_UNLIKELY(!stream->ring))
    LT_TRY(lt_hsa_alloc_ring(stream->gpu, LT_HSA_RING_BYTES, (void **)&stream->ring));
  for (struct lt_spin spin = {0};; retire_finished(stream)) {
    size_t at = lt_align_up(stream->ring_end, alignment);
    if (at % LT_HSA_RING_BYTES + size > LT_HSA_RING_BYTES)
      at = lt_align_up(at, LT_HSA_RING_BYTES);
    bool fits = at + size - stream->ring_begin <= LT_HSA_RING_BYTES;
    if (fits)
      stream->ring_end = at + size;
    if (fits || !may_wait) {
      *out = fits ? stream->ring + at % LT_HSA_RING_BYTES : NULL;
      return NULL;
    }
    LT_TRY(lt_hsa_back_off(stream->gpu, &spin));
  }
}

void lt_hsa_step_end(struct lt_hsa_stream *stream, hsa_signal completion,
                     struct lt_hsa_marker *marker) {
  size_t index = stream->issued;
  struct lt_hsa_step *step = lt_hsa_step_at(stream, index);
  atomic_store_explicit(&step->completion, completion.handle, memory_order_release);
  step->marker = marker;
  step->ring_end = stream->ring_end;
  atomic_store_explicit(&stream->issued, index + 1, memory_order_release);
  atomic_store_explicit(&stream->last_signal, completion.handle, memory_order_release);
}
