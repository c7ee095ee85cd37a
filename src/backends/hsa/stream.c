/* Streams: their steps, and the copies on them. */
#include "backends/hsa/stream.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

_Static_assert(LT_HSA_LARGEST_ROOM >= LT_SHORT_UPLOAD, "an idle stream takes a short upload");

enum { WAKE_NS = 50000 }; /* an estimate: nobody has measured it on hardware */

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

static lt_status stream_create(void *context, void **out) {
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

/* Its next user's work simply comes after any that is left. */
static void stream_destroy(void *context, void *handle) {
  struct lt_hsa_gpu *gpu = context;
  struct lt_hsa_stream *stream = handle;
  stream->peers = 0;
  stream->is_lent = false;
  lt_lock_acquire(&gpu->spares_lock);
  stream->next_spare = gpu->spare_streams;
  gpu->spare_streams = stream;
  lt_lock_release(&gpu->spares_lock);
}

lt_status lt_hsa_poll_signal(struct lt_hsa_gpu *gpu, uint64_t signal, bool *done) {
  LT_TRY(lt_hsa_failure(gpu));
  int64_t value = signal ? lt_hsa.signal_load_scacquire((hsa_signal){signal}) : 0;
  if (value)
    lt_hsa_probe(gpu);
  LT_TRY(lt_hsa_failure(gpu)); /* which may be why the signal fell */
  *done = value == 0;
  return NULL;
}

static lt_status stream_poll(void *context, void *handle, bool *done) {
  struct lt_hsa_stream *stream = handle;
  if (LT_UNLIKELY(stream->is_lent)) {
    lt_lock_acquire(&stream->lock);
    lt_status error = lt_hsa_catch_up(stream);
    lt_lock_release(&stream->lock);
    LT_TRY(error);
  }
  LT_TRY(lt_hsa_poll_signal(context, stream->last_signal, done));
  return *done && stream->peers ? lt_hsa_peers_failure(stream->peers) : NULL;
}

lt_status lt_hsa_pause(struct lt_hsa_gpu *gpu, struct lt_spin *spin) {
  if (!lt_spin(spin, WAKE_NS))
    nanosleep(&(struct timespec){.tv_nsec = WAKE_NS}, NULL);
  lt_hsa_probe(gpu);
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

/* The next step may be waiting for a step's signal, so that is not reused until both are over. */
static void retire_finished(struct lt_hsa_stream *stream) {
  size_t issued = stream->issued;
  if (lt_hsa_is_pending(stream->last_signal)) {
    while (stream->retired + 1 < issued &&
           !lt_hsa_is_pending(lt_hsa_step_at(stream, stream->retired + 1)->completion))
      retire_oldest(stream);
    return;
  }
  /* Starting over keeps a stream that is often waited for to a few signals and cache lines. */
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
    LT_TRY(lt_hsa_pause(stream->gpu, &spin));
  }
}

lt_status lt_hsa_step_room(struct lt_hsa_stream *stream, size_t size, size_t alignment,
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
    LT_TRY(lt_hsa_pause(stream->gpu, &spin));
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

struct transfer {
  void *to;
  const void *from;
  hsa_agent to_agent, from_agent;
  size_t size;
};

static lt_status issue_copy(struct lt_hsa_stream *stream, const struct transfer *transfer) {
  struct lt_hsa_marker *marker;
  LT_TRY(lt_hsa_marker_take(stream->gpu, &marker));
  hsa_signal earlier = {stream->last_signal};
  lt_status error = LT_HSA(amd_memory_async_copy, transfer->to, transfer->to_agent, transfer->from,
                           transfer->from_agent, transfer->size, earlier.handle != 0,
                           earlier.handle ? &earlier : NULL, marker->signal);
  if (error) {
    lt_hsa_marker_release(marker);
    return error;
  }
  lt_hsa_step_end(stream, marker->signal, marker);
  stream->last_was_copy = true;
  /* The application's packets know nothing of the copy. */
  return stream->is_lent ? lt_hsa_barrier(stream, NULL, false) : NULL;
}

/* With `taken`, the source is pageable and goes through the ring if that has room. */
static lt_status copy_locked(struct lt_hsa_stream *stream, struct transfer *transfer, bool *taken) {
  LT_TRY(lt_hsa_catch_up(stream));
  LT_TRY(lt_hsa_step_begin(stream));
  if (taken) {
    char *room;
    LT_TRY(lt_hsa_step_room(stream, transfer->size, 64, false, &room));
    *taken = room != NULL;
    if (!room)
      return NULL;
    transfer->from = memcpy(room, transfer->from, transfer->size);
  }
  return issue_copy(stream, transfer);
}

static lt_status submit_copy(struct lt_hsa_stream *stream, struct transfer transfer, bool *taken) {
  lt_lock_acquire(&stream->lock);
  lt_status error = copy_locked(stream, &transfer, taken);
  lt_lock_release(&stream->lock);
  return error;
}

/* The agents only choose the engine, which is the source's if that is a GPU. It is always made the
 * stream's own, so that no peer's fault can leave the stream waiting. The runtime may still take
 * either, and wants both to reach both ends. */
static lt_status copy(void *context, void *stream, void *to, void *to_context, const void *from,
                      void *from_context, size_t size) {
  struct lt_hsa_gpu *gpu = context, *other = to_context == gpu ? from_context : to_context;
  if (other && other != gpu) {
    LT_TRY(lt_hsa_failure(gpu));
    LT_TRY(lt_hsa_open_to(to_context, from));
    LT_TRY(lt_hsa_open_to(from_context, to));
  }
  hsa_agent far = other ? other->agent : gpu->host;
  return submit_copy(stream,
                     from_context ? (struct transfer){to, from, far, gpu->agent, size}
                                  : (struct transfer){to, from, gpu->agent, far, size},
                     NULL);
}

static lt_status upload(void *context, void *stream, void *to, const void *bytes, size_t size,
                        bool *taken) {
  struct lt_hsa_gpu *gpu = context;
  *taken = false;
  if (size > LT_HSA_LARGEST_ROOM)
    return NULL;
  return submit_copy(stream, (struct transfer){to, bytes, gpu->agent, gpu->host, size}, taken);
}

const struct lt_stream_ops lt_hsa_streams = {
    .wake_ns = WAKE_NS,
    .create = stream_create,
    .destroy = stream_destroy,
    .poll = stream_poll,
    .copy = copy,
    .pinned_extent = lt_hsa_pinned_extent,
    .event_create = lt_hsa_event_create,
    .event_destroy = lt_hsa_event_destroy,
    .event_record = lt_hsa_event_record,
    .event_poll = lt_hsa_event_poll,
    .event_sync = lt_hsa_event_wait,
    .event_elapsed = lt_hsa_event_elapsed,
    .wait_event = lt_hsa_follow,
    .upload = upload,
    .reaches_peer = lt_hsa_reaches_peer,
    .native = lt_hsa_lend_queue,
};
