/* HSA has no streams, so the backend builds them from signals and hardware queues.
 *
 * A stream is a ring of steps. A step is a kernel, a barrier or a copy, and has a signal that falls
 * to zero when the step has finished. Kernels and barriers are packets on a hardware queue that
 * several streams may share, while copies run on engines of their own. A step that cannot rely on
 * the queue's order waits for the previous step's signal. Only work that has been submitted is ever
 * waited for, so sharing a queue cannot cause a deadlock.
 *
 * If a failure leaves a step begun but not ended, nothing has to be cleaned up. */
#pragma once
#include "backends/hsa/internal.h"

/* A marker is a reference-counted signal that raises an interrupt, so that a thread can sleep on
 * it. Copies and events use markers. Kernels use plain signals, which spares the host an interrupt
 * for each. */
struct lt_hsa_marker {
  hsa_signal signal;
  struct lt_hsa_gpu *gpu;
  atomic_uint references;
  atomic_bool is_awaited_by_peer;
  struct lt_hsa_marker *next, *next_spare;
};

/* Returns a marker with one reference and its signal at 1. */
lt_status lt_hsa_marker_take(struct lt_hsa_gpu *gpu, struct lt_hsa_marker **out);
void lt_hsa_marker_release(struct lt_hsa_marker *marker); /* null is allowed */

/* For a GPU that has failed: completes the markers that other GPUs' queues are waiting for, so that
 * those queues can go on. */
void lt_hsa_markers_force_complete(struct lt_hsa_gpu *gpu);

struct lt_hsa_step {
  hsa_signal plain;             /* belongs to this slot of the ring; created when first needed */
  _Atomic uint64_t completion;  /* the handle of `plain`, or of the marker's signal */
  struct lt_hsa_marker *marker; /* held while this step or the next may use it */
  size_t ring_end;
  _Atomic(const struct lt_amd_kernel *) kernel; /* for naming it in a fault */
};

enum { LT_HSA_STEPS = 512, LT_HSA_RING_BYTES = 256 << 10, LT_HSA_MAX_RESERVATION = 64 << 10 };

enum { LT_HSA_WAKE_NS = 50000 }; /* an estimate: nobody has measured it on hardware */

struct lt_hsa_stream {
  struct lt_hsa_gpu *gpu;
  struct lt_hsa_stream *next, *next_spare;
  _Atomic uint64_t last_signal; /* of the newest step, or 0; it can be read without the lock */

  /* The GPUs whose events it has waited for, as bits. A fault on one of them fails this
   * stream too. */
  _Atomic uint64_t peers;

  struct lt_lock lock;           /* for the rest */
  atomic_size_t retired, issued; /* both go back to 0 whenever the stream is found idle */
  struct lt_hsa_queue *queue;
  bool last_was_copy;

  /* The ring buffer: pinned memory for arguments and small uploads. The two positions only grow,
   * until the stream is found idle. */
  char *ring;
  size_t ring_begin, ring_end;

  /* A hardware queue for this stream alone, once the application has asked for one to put its own
   * packets on. */
  struct lt_hsa_queue exported;
  atomic_bool is_exported;
  uint64_t exported_index; /* that queue's write index after Lighter's last packet */

  struct lt_hsa_step steps[LT_HSA_STEPS];
};

/* `signal` is a handle, or 0 for no work. */ static inline bool
lt_hsa_is_pending(uint64_t signal) {
  return signal && lt_hsa.signal_load_scacquire((hsa_signal){signal}) != 0;
}

/* Sets *done to whether the signal, which may be 0 for no work, has reached zero. Fails if the GPU
 * has failed, which includes a failed copy. */
lt_status lt_hsa_poll_signal(struct lt_hsa_gpu *gpu, uint64_t signal, bool *done);

/* Returns the failure of one of the GPUs in the set, or null. */
lt_status lt_hsa_peers_failure(uint64_t peers);

/* Spins or sleeps once, in a loop that waits for room in a ring. Fails if the GPU has failed. */
lt_status lt_hsa_back_off(struct lt_hsa_gpu *gpu, struct lt_spin *spin);

/* The caller holds the stream's lock for the functions from here to the operations at the end. */

/* Begins a step. Waits only if LT_HSA_STEPS steps are unfinished. */
lt_status lt_hsa_step_begin(struct lt_hsa_stream *stream);

/* Reserves part of the ring buffer until the step that has begun is over: at most
 * LT_HSA_MAX_RESERVATION bytes, aligned to no more than a page. If the buffer is full, it waits if
 * `may_wait`, and otherwise sets *out to null. */
lt_status lt_hsa_step_reserve(struct lt_hsa_stream *stream, size_t size, size_t alignment,
                              bool may_wait, char **out);

static inline struct lt_hsa_step *lt_hsa_step_at(struct lt_hsa_stream *stream, size_t index) {
  return &stream->steps[index % LT_HSA_STEPS];
}

/* Ends the step that has begun, and counts it as issued. The step takes over the caller's reference
 * to `marker`, which may be null. */
void lt_hsa_step_end(struct lt_hsa_stream *stream, hsa_signal completion,
                     struct lt_hsa_marker *marker);

/* Sets stream->queue for the step that has begun. */
lt_status lt_hsa_choose_queue(struct lt_hsa_stream *stream);

/* Ends the step that has begun with a dispatch packet, after filling in its header and signal. */
lt_status lt_hsa_dispatch(struct lt_hsa_stream *stream, union lt_hsa_packet *packet,
                          const struct lt_amd_kernel *kernel);

/* Begins and ends a step that waits for the earlier ones. If `awaits`, it also waits for `marker`.
 * Otherwise it signals `marker`, which may then be null. The caller keeps its own reference. */
lt_status lt_hsa_barrier(struct lt_hsa_stream *stream, struct lt_hsa_marker *marker, bool awaits);

/* If the application has put packets on the exported queue, adds a barrier after them, so that the
 * stream's newest signal covers that work too. */
lt_status lt_hsa_stream_cover_external_work(struct lt_hsa_stream *stream);

/* The operations of lt_stream_ops. They take the stream's lock themselves. */
lt_status lt_hsa_stream_create(void *context, void **out);
void lt_hsa_stream_destroy(void *context, void *handle);
lt_status lt_hsa_stream_poll(void *context, void *handle, bool *done);
lt_status lt_hsa_copy(void *context, void *stream, void *to, void *to_context, const void *from,
                      void *from_context, size_t size);
lt_status lt_hsa_upload(void *context, void *stream, void *to, const void *bytes, size_t size,
                        bool *taken);
lt_status lt_hsa_stream_export_queue(void *context, void *handle, void **queue);
lt_status lt_hsa_event_create(void *context, bool timed, void **out);
void lt_hsa_event_destroy(void *context, void *event);
lt_status lt_hsa_event_record(void *context, void *handle, void *on);
lt_status lt_hsa_event_poll(void *context, void *handle, bool *done);
lt_status lt_hsa_event_sync(void *context, void *handle);
lt_status lt_hsa_event_elapsed(void *context, void *start, void *end, int64_t *nanoseconds);
lt_status lt_hsa_stream_wait_event(void *context, void *handle, void *awaited);
