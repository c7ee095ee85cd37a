/* Implements events, and the polling of streams. A recorded event holds a reference to a marker
 * (see stream.h), whose signal reaches zero when the stream's earlier work has finished. */
#include "backends/hsa/stream.h"

#include <stdlib.h>

/* After a fault no signal reaches zero, so a sleeping thread has to wake and check for one. */
enum { FAULT_CHECKS_PER_SECOND = 20 };

struct event {
  bool is_timed;
  struct lt_hsa_marker *marker; /* null if there is nothing to wait for */
  uint64_t peers;               /* the stream's, when it was recorded */
};

lt_status lt_hsa_event_create(void *context, bool timed, void **out) {
  LT_TRY(lt_hsa_failure(context));
  struct event *event = calloc(1, sizeof *event);
  if (!event)
    return &lt_no_host_memory;
  event->is_timed = timed;
  *out = event;
  return NULL;
}

void lt_hsa_event_destroy(void *context, void *event) {
  (void)context;
  lt_hsa_marker_release(((struct event *)event)->marker);
  free(event);
}

/* Finds a marker for the stream's work so far, or leaves *out null if there is no such work. If the
 * last step was a copy or an event, its marker serves and no packet is needed. */
static lt_status mark_locked(struct lt_hsa_stream *stream, bool timed, struct lt_hsa_marker **out) {
  LT_TRY(lt_hsa_failure(stream->gpu));
  LT_TRY(lt_hsa_stream_cover_external_work(stream));
  if (!timed) {
    if (!lt_hsa_is_pending(stream->last_signal))
      return NULL;
    struct lt_hsa_step *last = lt_hsa_step_at(stream, stream->issued - 1);
    if (last->completion != last->plain.handle) {
      *out = last->marker;
      last->marker->references++;
      return NULL;
    }
  }
  LT_TRY(lt_hsa_marker_take(stream->gpu, out));
  return lt_hsa_barrier(stream, *out, false);
}

lt_status lt_hsa_event_record(void *context, void *handle, void *on) {
  (void)context;
  struct event *event = handle;
  struct lt_hsa_stream *stream = on;
  struct lt_hsa_marker *marker = NULL;
  lt_lock_acquire(&stream->lock);
  lt_status error = mark_locked(stream, event->is_timed, &marker);
  lt_lock_release(&stream->lock);
  lt_hsa_marker_release(error ? marker : event->marker);
  if (!error)
    *event = (struct event){event->is_timed, marker, stream->peers};
  return error;
}

lt_status lt_hsa_stream_poll(void *context, void *handle, bool *done) {
  struct lt_hsa_stream *stream = handle;
  if (LT_UNLIKELY(stream->is_exported)) {
    lt_lock_acquire(&stream->lock);
    lt_status error = lt_hsa_stream_cover_external_work(stream);
    lt_lock_release(&stream->lock);
    LT_TRY(error);
  }
  LT_TRY(lt_hsa_poll_signal(context, stream->last_signal, done));
  return *done && stream->peers ? lt_hsa_peers_failure(stream->peers) : NULL;
}

lt_status lt_hsa_event_poll(void *context, void *handle, bool *done) {
  const struct event *event = handle;
  LT_TRY(lt_hsa_poll_signal(context, event->marker ? event->marker->signal.handle : 0, done));
  return *done && event->peers ? lt_hsa_peers_failure(event->peers) : NULL;
}

lt_status lt_hsa_event_sync(void *context, void *handle) {
  const struct event *event = handle;
  for (;;) {
    bool done;
    LT_TRY(lt_hsa_event_poll(context, handle, &done));
    if (done)
      return NULL;
    lt_hsa.signal_wait_scacquire(event->marker->signal, LT_HSA_SIGNAL_CONDITION_LT, 1,
                                 lt_hsa_system.ticks_per_second / FAULT_CHECKS_PER_SECOND,
                                 LT_HSA_WAIT_STATE_BLOCKED);
  }
}

static lt_status read_time(struct lt_hsa_gpu *gpu, const struct event *event, uint64_t *ticks) {
  struct lt_hsa_times times;
  LT_TRY(lt_hsa_failure(gpu));
  if (!event->is_timed || !event->marker)
    return lt_fail(LT_ERR_INVALID_EVENT, "the event has no time");
  LT_TRY(LT_HSA(amd_profiling_get_dispatch_time, gpu->agent, event->marker->signal,
                (struct hsa_amd_profiling_dispatch_time_s *)&times));
  *ticks = times.end;
  return NULL;
}

lt_status lt_hsa_event_elapsed(void *context, void *start, void *end, int64_t *nanoseconds) {
  uint64_t from = 0, to = 0;
  LT_TRY(read_time(context, start, &from));
  LT_TRY(read_time(context, end, &to));
  *nanoseconds =
      (int64_t)((double)(int64_t)(to - from) * 1e9 / (double)lt_hsa_system.ticks_per_second);
  return NULL;
}

lt_status lt_hsa_stream_wait_event(void *context, void *handle, void *awaited) {
  const struct event *event = awaited;
  struct lt_hsa_stream *stream = handle;
  struct lt_hsa_marker *marker = event->marker;
  LT_TRY(lt_hsa_failure(context));
  stream->peers |= event->peers;
  if (!marker)
    return NULL;
  if (marker->gpu != context) {
    /* The flag is set before the check. So a fault on the peer is either seen here, or comes later
     * and completes the marker. */
    uint64_t peer = (uint64_t)1 << (marker->gpu - lt_hsa_system.gpus);
    marker->is_awaited_by_peer = true;
    LT_TRY(lt_hsa_peers_failure(peer));
    stream->peers |= peer;
  }
  if (!lt_hsa_is_pending(marker->signal.handle))
    return NULL;
  lt_lock_acquire(&stream->lock);
  lt_status error = lt_hsa_barrier(stream, marker, true);
  lt_lock_release(&stream->lock);
  return error;
}
