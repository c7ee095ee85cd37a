/* How queues work, for the files that implement their operations.
 *
 * A created queue has two stages. Whatever the driver can do asynchronously goes straight to its
 * stream. Whatever would block (a host function, a large pageable copy, anything on the CPU device)
 * is deferred to the queue's own thread, and so is everything behind it until that thread has
 * caught up. So no stream is ever held up by the host, which makes drivers block in unrelated
 * calls. */
#pragma once
#include "core/queue/queue.h"
#include "core/queue/recent_launches.h"

/* Small downloads to pageable memory go to a pinned buffer first, because the driver would block
 * until the stream had drained. They land at their destination when the queue is next settled. */
enum { LT_READBACK_BYTES = 64 << 10, LT_MAX_READBACKS = 64 };

struct lt_readbacks {
  struct lt_lock lock;
  struct lt_block buffer;
  size_t used;
  atomic_size_t count;
  struct lt_readback {
    void *to;
    const void *from;
    size_t size;
    uint64_t ticket;
  } waiting[LT_MAX_READBACKS];
};

struct lt_queue {
  struct lt_device *device;
  const struct lt_stream_ops *ops; /* null on the CPU device */
  void *stream;
  bool is_borrowed;
  struct lt_queue *next_spare;
  _Atomic(struct lt_track *) track; /* starts as null, and is the observer's to use */

  /* Tickets: how many operations the stream was given, and how many are known to have finished. */
  _Atomic uint64_t issued, finished;
  atomic_bool stream_is_shared; /* so the tickets may miss work */
  struct lt_readbacks readbacks;
  struct lt_recent_launches recent_launches;

  /* The rest is for created queues. */
  struct lt_list link;
  atomic_uint references;
  _Atomic uint64_t tasks_deferred, tasks_done;
  _Atomic(lt_status) failure; /* the first of a deferred task, until it is reported */
  struct lt_signal task_added, task_done;
  _Atomic(struct lt_task *) spare_tasks;
  atomic_uint spare_count;
  struct lt_lock lock; /* for what follows */
  struct lt_task *first_task, *last_task;
  bool has_thread;
  atomic_bool is_closing, has_warned;
};

/* Performs an operation, or returns &lt_would_block if it would have to wait and may not. It can
 * first do a part, and leave the rest in `parameters`. */
typedef lt_status (*lt_operation)(struct lt_queue *queue, void *parameters, bool may_block);
extern const struct lt_error lt_would_block;

/* Bytes behind a parameter that the caller may reuse, so a deferred task copies them. */
struct lt_task_payload {
  size_t pointer_offset; /* of that pointer in the parameters */
  size_t size;
};

lt_status lt_queue_defer(struct lt_queue *queue, lt_operation operation, const void *parameters,
                         size_t size, struct lt_task_payload attachment);

static inline bool lt_queue_has_tasks(struct lt_queue *queue) {
  return atomic_load(&queue->tasks_done) != atomic_load(&queue->tasks_deferred);
}

/* Performs the operation now if it can be, and defers it otherwise. */
static inline lt_status lt_queue_submit(struct lt_queue *queue, lt_operation operation,
                                        void *parameters, size_t size,
                                        struct lt_task_payload attachment) {
  if (queue->is_borrowed)
    return operation(queue, parameters, true);
  if (LT_UNLIKELY(!lt_device_is_open(queue->device)))
    return lt_device_open(queue->device);
  if (!lt_queue_has_tasks(queue)) {
    lt_status outcome = operation(queue, parameters, false);
    if (outcome != &lt_would_block)
      return outcome;
  }
  return lt_queue_defer(queue, operation, parameters, size, attachment);
}

/* Submits an operation of the observer's, which returns false if it would have to wait and may
 * not. */
typedef bool (*lt_step)(struct lt_queue *queue, void *data, bool may_block);
LT_API lt_status lt_queue_step(struct lt_queue *queue, lt_step step, void *data);

/* Takes the result of giving the stream an operation. */
static inline lt_status lt_queue_issue(struct lt_queue *queue, lt_status outcome) {
  atomic_fetch_add(&queue->issued, 1);
  return lt_device_blame(queue->device, outcome);
}

/* Whether the stream is known, without asking the driver, to have nothing left to do. */
static inline bool lt_queue_stream_is_idle(struct lt_queue *queue) {
  return atomic_load(&queue->finished) == atomic_load(&queue->issued) &&
         !atomic_load(&queue->readbacks.count) && !atomic_load(&queue->stream_is_shared);
}

/* Waits for the stream, but not for deferred tasks, and lands downloads. */
LT_API lt_status lt_queue_sync_stream(struct lt_queue *queue);

/* Waits for the tasks deferred so far. */
void lt_queue_await_tasks(struct lt_queue *queue);

/* Lets the queue's thread end once it has nothing to do. */
void lt_queue_close(struct lt_queue *queue);

/* In a forked child: drops the thread and its tasks, which are the parent's. */
void lt_queue_forget_thread(struct lt_queue *queue);

/* For a queue that nothing refers to any more. */
void lt_queue_free_spare_tasks(struct lt_queue *queue);

void lt_queue_release(struct lt_queue *queue);

/* Calls `visit`, with no lock held, for each created queue that may have unfinished work. A null
 * device means all. */
void lt_queues_visit_busy(const struct lt_device *device,
                          void (*visit)(struct lt_queue *queue, void *data), void *data);

/* Queues a download as a landing. Gives &lt_would_block if there is no room. */
lt_status lt_readback_add(struct lt_queue *queue, void *to, const void *from, size_t size);
bool lt_readback_overlaps(struct lt_queue *queue, const void *address, size_t size);

/* Completes the landings up to a ticket, or only forgets them if the stream has failed. */
void lt_readbacks_complete(struct lt_queue *queue, uint64_t ticket, bool arrived);
