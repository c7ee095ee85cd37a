/* A queue runs work on one device, in order. There are two kinds.
 *
 * Submitting to a created queue never waits for earlier work, and several threads may share the
 * queue. A borrowed queue serves one thread that is about to wait anyway, so its calls may block
 * and it never needs a thread of its own. Its copies of pageable memory are not ordered with a
 * kernel that uses that same memory, so synchronise between the two.
 *
 * With either kind, memory that an operation uses must stay valid until the queue has been
 * synchronised, and a failure may be reported only then. If a copy or fill fails, part of it may
 * already be on the stream, so its memory must stay valid just as long. No call needs a lock
 * held. */
#pragma once
#include "core/program/program.h"

struct lt_queue;

/* Opens the device. The caller destroys the queue. After a failure there is no queue. */
LT_API lt_status lt_queue_create(struct lt_device *device, struct lt_queue **out);

/* Queued work still runs, and its events stay valid; if it fails, a warning is logged. The call
 * waits for that work only if the queue's thread cannot be started or memory has run out. */
LT_API void lt_queue_destroy(struct lt_queue *queue);

/* Opens the device and lends one of its idle queues, or a new one. The caller returns the queue
 * with lt_queue_finish. After a failure there is nothing to return. */
LT_API lt_status lt_queue_borrow(struct lt_device *device, struct lt_queue **out);

/* Synchronises a borrowed queue and returns it to its device, even on failure. The result is
 * `earlier_error` if that is set, and otherwise the outcome of the wait. */
LT_API lt_status lt_queue_finish(struct lt_queue *queue, lt_status earlier_error);

LT_API struct lt_device *lt_queue_device(const struct lt_queue *queue);

/* Waits for everything queued so far, by polling at first and then asleep. If a deferred operation
 * has failed, one call returns its error and clears it. A host function must not synchronise its
 * own queue. */
LT_API lt_status lt_queue_sync(struct lt_queue *queue);

/* Asks whether all queued work has finished, without waiting. */
LT_API lt_status lt_queue_is_idle(struct lt_queue *queue, bool *idle);

/* Returns the driver's stream, which the queue still owns, or null on the CPU device. Waits until
 * all work queued so far has reached the stream. From then on, synchronising the queue also covers
 * work that the caller puts there. */
LT_API lt_status lt_queue_native(struct lt_queue *queue, void **stream);

/* A null device means the host. Neither end has to be the queue's device. */
struct lt_copy {
  void *to;
  struct lt_device *to_device;
  const void *from;
  struct lt_device *from_device;
  size_t size;
};

LT_API lt_status lt_queue_copy(struct lt_queue *queue, const struct lt_copy *copy);

/* Copies, and waits for the copy. It is not ordered with the work on any queue. */
LT_API lt_status lt_copy_now(const struct lt_copy *copy);

/* Uploads bytes that need to stay valid only during the call. The queue must be a borrowed one. */
lt_status lt_queue_write(struct lt_queue *queue, void *to, const void *bytes, size_t size);

/* Fills memory that the queue's device can write with a pattern of `width` bytes. `width` must not
 * be 0, and must divide `size`. The pattern is read during the call. */
LT_API lt_status lt_queue_fill(struct lt_queue *queue, void *to, const void *pattern, size_t width,
                               size_t size);

/* Fills memory that the host can write in the same way, and has finished when it returns. */
LT_API void lt_fill_host(void *to, const void *pattern, size_t width, size_t size);

/* The kernel must be loaded on the queue's device. The launch's shape and the size of its arguments
 * are checked, and the arguments are read, during the call. After a failure nothing has been
 * queued. */
LT_API lt_status lt_queue_launch(struct lt_queue *queue, struct lt_symbol *kernel,
                                 const struct lt_launch *launch);

/* Queues a host function. On a created queue it runs on the queue's thread, after earlier work and
 * before later work. It is not called if the device has faulted, or if this call fails. */
LT_API lt_status lt_queue_call(struct lt_queue *queue, void (*function)(void *), void *data);

/* Whether this thread is running a host function, where waiting for any queue could deadlock. */
LT_API bool lt_queue_in_host_function(void);

/* Returns the queue whose thread this is, or null. That thread runs host functions and CPU kernels,
 * which may call back into the runtime. */
struct lt_queue *lt_queue_of_this_thread(void);
