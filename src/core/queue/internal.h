/* The inside of a queue, for the files that implement its operations.
 *
 * A created queue has two stages. An operation that the driver can do asynchronously goes straight
 * to the stream. One that would block (a host function, a large pageable copy, a kernel on the CPU
 * device) is deferred to the queue's own thread as a task, and so is every later operation until
 * that thread has caught up. A stream therefore never waits for the host, which would make drivers
 * block in unrelated calls.
 *
 * Unless a function says otherwise, any thread that has a reference to the queue may call it, and
 * must not hold the queue's locks. */
#pragma once
#include "core/queue/queue.h"
#include "core/queue/recent_launches.h"
#include "core/queue/wait.h"

/* For a download to pageable memory, the driver would block until the stream had drained. So a
 * small one becomes a pending readback: the stream writes to a pinned buffer, and the bytes are
 * copied to their destination when the stream is next found to have finished. */
enum { LT_READBACK_BYTES = 64 << 10, LT_MAX_READBACKS = 64 };

struct lt_readbacks {
  struct lt_lock lock;    /* protects the rest, though `count` may be read without it */
  struct lt_block buffer; /* pinned; allocated on first use */
  size_t used;            /* bytes of the buffer */
  atomic_size_t count;
  struct lt_readback {
    void *to;
    const void *from; /* in the buffer */
    size_t size;
    uint64_t sequence; /* of the download on the stream */
  } pending[LT_MAX_READBACKS];
};

struct lt_queue {
  struct lt_device *device;
  const struct lt_stream_ops *ops; /* null if the backend has no streams */
  void *stream;
  bool is_borrowed;
  struct lt_queue *next_spare; /* in the device's list of queues to lend */
  _Atomic(void *) diagnostics; /* see lt_queue_diagnostics_slot */

  /* The stream's operations have sequence numbers from 1. These are the last that was issued, and
   * the last that is known to have finished. */
  _Atomic uint64_t issued, finished;
  atomic_bool stream_is_shared; /* by lt_queue_native, so it may have work that has no number */
  struct lt_readbacks readbacks;
  struct lt_recent_launches recent_launches;

  /* Only created queues use the rest. */
  struct lt_list link;
  atomic_uint references; /* the creator's, the thread's, and one for each visit under way */
  _Atomic uint64_t tasks_deferred, tasks_done;
  _Atomic(lt_status) failure; /* the first error of a task, until lt_queue_sync returns it */
  struct lt_signal task_added, task_done;
  _Atomic(struct lt_task *) spare_tasks;
  atomic_uint spare_count;
  struct lt_lock lock; /* protects the list of tasks, `has_thread`, and changes to `is_closing` */
  struct lt_task *first_task, *last_task;
  bool has_thread;
  atomic_bool is_closing, has_warned;
};

/* Allocation and references (lifetime.c) */

/* The device must be open. A queue that is not borrowed starts with one reference, and a borrowed
 * one is never freed. After a failure nothing is held. */
lt_status lt_queue_alloc(struct lt_device *device, bool is_borrowed, struct lt_queue **out);

/* Drops a reference to a created queue. The last one destroys the stream and frees the queue. */
void lt_queue_release(struct lt_queue *queue);

/* Calls `visit` for each created queue that may have unfinished work, holding a reference and no
 * lock. A null device means all devices. */
void lt_queues_visit_busy(const struct lt_device *device,
                          void (*visit)(struct lt_queue *queue, void *data), void *data);

/* In a forked child, the `failure` of a queue that still had tasks. */
extern const struct lt_error lt_dropped_at_fork;

/* Submitting operations, and the queue's thread (thread.c) */

/* Performs an operation, or returns &lt_would_block if it would have to wait and `may_block` is
 * false. In that case it may have done a part, and left the remainder in `parameters`. */
typedef lt_status (*lt_operation)(struct lt_queue *queue, void *parameters, bool may_block);

/* Describes bytes that one of the parameters points to and that the caller may reuse, so that a
 * task has to copy them. A size of 0 means none. */
struct lt_task_payload {
  size_t pointer_offset; /* of that pointer in the parameters */
  size_t size;
};

/* Copies the parameters into a task for the queue's thread, starting the thread if need be. Does
 * not wait. After a failure nothing has been queued, and the operation will not be called. */
lt_status lt_queue_defer(struct lt_queue *queue, lt_operation operation, const void *parameters,
                         size_t size, struct lt_task_payload payload);

static inline bool lt_queue_has_tasks(struct lt_queue *queue) {
  return atomic_load(&queue->tasks_done) != atomic_load(&queue->tasks_deferred);
}

/* Performs the operation now if it can, and otherwise defers it. Only on a borrowed queue may it
 * wait for earlier work. An error is the operation's own, or means that it was not queued. */
static inline lt_status lt_queue_submit(struct lt_queue *queue, lt_operation operation,
                                        void *parameters, size_t size,
                                        struct lt_task_payload payload) {
  if (queue->is_borrowed)
    return operation(queue, parameters, true);
  if (LT_UNLIKELY(!lt_device_is_open(queue->device)))
    return lt_device_open(queue->device);
  if (!lt_queue_has_tasks(queue)) {
    lt_status outcome = operation(queue, parameters, false);
    if (outcome != &lt_would_block)
      return outcome;
  }
  return lt_queue_defer(queue, operation, parameters, size, payload);
}

/* Blocks until the tasks deferred so far have run. The queue's own thread must not call it. */
void lt_queue_wait_tasks(struct lt_queue *queue);

/* Tells the queue's thread to end once it has no tasks. Does not wait. */
void lt_queue_close(struct lt_queue *queue);

/* The stream (stream.c) */

/* Counts an operation that was just passed to the stream, even if it failed. Returns the backend's
 * `outcome` with the device's label added. */
static inline lt_status lt_queue_issue(struct lt_queue *queue, lt_status outcome) {
  atomic_fetch_add(&queue->issued, 1);
  return lt_device_wrap_error(queue->device, outcome);
}

/* Whether the stream is known, without asking the driver, to have nothing left to do. */
static inline bool lt_queue_stream_is_idle(struct lt_queue *queue) {
  return atomic_load(&queue->finished) == atomic_load(&queue->issued) &&
         !atomic_load(&queue->readbacks.count) && !atomic_load(&queue->stream_is_shared);
}

/* Blocks until the stream has finished, and completes its pending readbacks. Does not wait for
 * tasks. After a failure those readbacks have been discarded, with their destinations unwritten. */
lt_status lt_queue_sync_stream(struct lt_queue *queue);

/* Asks, without waiting, whether the stream has finished, and if so completes its pending
 * readbacks. After a failure they are still pending. */
lt_status lt_queue_poll_stream(struct lt_queue *queue, bool *done);

/* Pending readbacks (readback.c) */

/* Puts a download on the stream as a pending readback. Returns &lt_would_block if there is no room.
 * After that or any other failure, nothing has been added. */
lt_status lt_readback_add(struct lt_queue *queue, void *to, const void *from, size_t size);

/* Copies the bytes into the readbacks' buffer, and puts an upload from there on the stream. It
 * fails in the same ways. */
lt_status lt_readback_buffer_upload(struct lt_queue *queue, void *to, const void *bytes,
                                    size_t size);

/* Whether a pending readback has yet to write any of these bytes of host memory. */
bool lt_readback_overlaps(struct lt_queue *queue, const void *address, size_t size);

/* Removes the pending readbacks up to `sequence`. Copies each to its destination only if the stream
 * `succeeded`. */
void lt_readbacks_complete(struct lt_queue *queue, uint64_t sequence, bool succeeded);
