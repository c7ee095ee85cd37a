/* How streams are made of HSA's parts.
 *
 * A stream is a ring of steps, each with a signal that falls to zero when it is over. Kernels and
 * barriers are packets on a hardware queue that several streams may share; copies run on engines of
 * their own. A step that cannot rely on the queue's order waits for the signal of the one before.
 * Only work that has been submitted is ever waited for, so sharing cannot cause a deadlock. */
#pragma once
#include "backends/hsa/internal.h"

/* A signal whose fall raises an interrupt, so that a thread can sleep on it. Kernels have plain
 * signals instead, which spares the host an interrupt for each. */
struct lt_hsa_marker {
  hsa_signal signal;
  struct lt_hsa_gpu *gpu;
  atomic_uint references;
  atomic_bool is_awaited_by_peer;
  struct lt_hsa_marker *next, *next_spare;
};

/* The signal is 1. */
lt_status lt_hsa_marker_take(struct lt_hsa_gpu *gpu, struct lt_hsa_marker **out);
void lt_hsa_marker_release(struct lt_hsa_marker *marker); /* null is allowed */

/* Lets other GPUs' queues go on that were waiting for one which has failed. */
void lt_hsa_abandon_markers(struct lt_hsa_gpu *gpu);

struct lt_hsa_step {
  hsa_signal plain;             /* this place's own, made when first needed */
  _Atomic uint64_t completion;  /* that one, or the marker's */
  struct lt_hsa_marker *marker; /* held while this step or the next may use it */
  size_t ring_end;
  _Atomic(const struct lt_amd_kernel *) kernel; /* for naming it in a fault */
};

enum { LT_HSA_STEPS = 512, LT_HSA_RING_BYTES = 256 << 10, LT_HSA_LARGEST_ROOM = 64 << 10 };

enum { LT_HSA_WAKE_NS = 50000 }; /* an estimate: nobody has measured it on hardware */

struct lt_hsa_stream {
  struct lt_hsa_gpu *gpu;
  struct lt_hsa_stream *next, *next_spare;
  _Atomic uint64_t last_signal; /* of the newest step, or 0; it can be read without the lock */

  /* The peers whose events it has waited for, as bits. Their faults are its own. */
  _Atomic uint64_t peers;

  struct lt_lock lock;           /* for the rest */
  atomic_size_t retired, issued; /* both go back to 0 whenever the stream is found idle */
  struct lt_hsa_queue *queue;
  bool last_was_copy;

  /* Pinned memory for arguments and small uploads. The positions only grow, between idle times. */
  char *ring;
  size_t ring_begin, ring_end;

  /* A queue of its own, once the application has been given one to put packets on. */
  struct lt_hsa_queue lent;
  atomic_bool is_lent;
  uint64_t lent_index; /* its write index after our last packet */

  struct lt_hsa_step steps[LT_HSA_STEPS];
};

static inline bool lt_hsa_is_pending(uint64_t signal) {
  return signal && lt_hsa.signal_load_scacquire((hsa_signal){signal}) != 0;
}

/* `signal` may be 0, for no work. A copy that failed is a fault. */
lt_status lt_hsa_poll_signal(struct lt_hsa_gpu *gpu, uint64_t signal, bool *done);

/* Null unless one of the GPUs in the set has failed. */
lt_status lt_hsa_peers_failure(uint64_t peers);

/* Paces a wait for room, and ends it if the GPU fails. */
lt_status lt_hsa_pause(struct lt_hsa_gpu *gpu, struct lt_spin *spin);

/* The stream's lock is held for all that follow. */

/* Makes room for one more step, which waits only if several hundred are unfinished. */
lt_status lt_hsa_step_begin(struct lt_hsa_stream *stream);

/* Part of the ring, for the step that has begun: at most LT_HSA_LARGEST_ROOM bytes, aligned to no
 * more than a page. If the ring is full and this may not wait, *out becomes null. */
lt_status lt_hsa_step_room(struct lt_hsa_stream *stream, size_t size, size_t alignment,
                           bool may_wait, char **out);

static inline struct lt_hsa_step *lt_hsa_step_at(struct lt_hsa_stream *stream, size_t index) {
  return &stream->steps[index % LT_HSA_STEPS];
}

/* Counts the step as issued. It takes over one reference to `marker`, which may be null. */
void lt_hsa_step_end(struct lt_hsa_stream *stream, hsa_signal completion,
                     struct lt_hsa_marker *marker);

/* Sets stream->queue for the step that has begun. */
lt_status lt_hsa_choose_queue(struct lt_hsa_stream *stream);

/* Ends the step that has begun with a kernel's packet, which lacks its header and signal. */
lt_status lt_hsa_dispatch(struct lt_hsa_stream *stream, union lt_hsa_packet *packet,
                          const struct lt_amd_kernel *kernel);

/* A whole step that waits for earlier ones. If it `awaits` the marker it waits for that too, and
 * otherwise it signals the marker, if there is one. It takes a reference of its own. */
lt_status lt_hsa_barrier(struct lt_hsa_stream *stream, struct lt_hsa_marker *marker, bool awaits);

/* Makes the newest step cover what the application has put on a lent queue. */
lt_status lt_hsa_catch_up(struct lt_hsa_stream *stream);

/* The operations of lt_stream_ops. They take the stream's lock themselves. */
lt_status lt_hsa_stream_create(void *context, void **out);
void lt_hsa_stream_destroy(void *context, void *handle);
lt_status lt_hsa_stream_poll(void *context, void *handle, bool *done);
lt_status lt_hsa_copy(void *context, void *stream, void *to, void *to_context, const void *from,
                      void *from_context, size_t size);
lt_status lt_hsa_upload(void *context, void *stream, void *to, const void *bytes, size_t size,
                        bool *taken);
lt_status lt_hsa_lend_queue(void *context, void *handle, void **queue);
lt_status lt_hsa_event_create(void *context, bool timed, void **out);
void lt_hsa_event_destroy(void *context, void *event);
lt_status lt_hsa_event_record(void *context, void *handle, void *on);
lt_status lt_hsa_event_poll(void *context, void *handle, bool *done);
lt_status lt_hsa_event_wait(void *context, void *handle);
lt_status lt_hsa_event_elapsed(void *context, void *start, void *end, int64_t *nanoseconds);
lt_status lt_hsa_follow(void *context, void *handle, void *awaited);
