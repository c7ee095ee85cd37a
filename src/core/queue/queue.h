/* Queues: work for one device, done in order.
 *
 * A call on a created queue never waits for earlier work, and several threads may share the queue.
 * A borrowed queue serves one thread that is about to wait anyway, so its calls may block and it
 * never needs a thread of its own. Either way, memory that an operation names must stay valid until
 * the queue has been synchronised, and a failure may surface only then. */
#pragma once
#include "core/program/program.h"

struct lt_queue;

LT_API lt_status lt_queue_create(struct lt_device *device, struct lt_queue **out);

/* Does not wait. Work that was queued still runs, and its events stay valid. */
LT_API void lt_queue_destroy(struct lt_queue *queue);

LT_API lt_status lt_queue_borrow(struct lt_device *device, struct lt_queue **out);

/* Waits for a borrowed queue and gives it back. Returns `so_far` if set, or the outcome. */
LT_API lt_status lt_queue_finish(struct lt_queue *queue, lt_status so_far);

LT_API struct lt_device *lt_queue_device(const struct lt_queue *queue);

/* Waits for everything queued so far: by polling at first, then asleep. */
LT_API lt_status lt_queue_sync(struct lt_queue *queue);
LT_API lt_status lt_queue_is_idle(struct lt_queue *queue, bool *idle);

/* The driver's stream, or null on the CPU device. Waits until all work queued so far has reached
 * it. From then on, synchronising also covers work that the caller puts there. */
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

/* Copies without a queue, and waits. */
LT_API lt_status lt_copy_now(const struct lt_copy *copy);

/* Uploads bytes that need to last only for the call. For borrowed queues. */
lt_status lt_queue_write(struct lt_queue *queue, void *to, const void *bytes, size_t size);

/* `to` is memory that the queue's device can write, and `size` a multiple of `width`, which is not
 * 0. The pattern is read during the call. */
LT_API lt_status lt_queue_fill(struct lt_queue *queue, void *to, const void *pattern, size_t width,
                               size_t size);

/* The same for memory that the host can write. Done when it returns. */
LT_API void lt_fill_host(void *to, const void *pattern, size_t width, size_t size);

/* The kernel is on the queue's device. Its shape and the length of its arguments are checked, and
 * the arguments are read, during the call. */
LT_API lt_status lt_queue_launch(struct lt_queue *queue, struct lt_symbol *kernel,
                                 const struct lt_launch *launch);

/* Calls `function` on the queue's thread, after earlier work and before later work. It is not
 * called if the device has faulted. */
LT_API lt_status lt_queue_call(struct lt_queue *queue, void (*function)(void *), void *data);

/* True during such a call, when waiting for any queue could deadlock. */
LT_API bool lt_queue_in_host_function(void);

/* The queue whose thread this is, or null. The code that it runs may call back in. */
struct lt_queue *lt_queue_of_this_thread(void);
