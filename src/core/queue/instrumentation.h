/* What the diagnostics need of a queue beyond queue.h: a way to run their own code between its
 * operations, and a view of its stream. The queue must stay alive during each call. Any thread may
 * call, and a function blocks only if it says so. */
#pragma once
#include "core/queue/queue.h"

/* A step is a callback that runs once the queue's earlier operations have been passed to the
 * stream, and before any later one is. Those operations may not have finished, unless the device
 * has no streams. The step returns false if it would have to wait and `may_block` is false; the
 * queue's thread then calls it again, with `may_block` true. */
typedef bool (*lt_step)(struct lt_queue *queue, void *data, bool may_block);

/* Runs the step during the call if it can, and otherwise leaves it to the queue's thread. On a
 * borrowed queue it always runs during the call, and may block. After a failure the step will not
 * be called again, and `data` is still the caller's. */
LT_API lt_status lt_queue_submit_callback(struct lt_queue *queue, lt_step step, void *data);

/* For a step that may block: waits until the stream has finished, and completes its pending
 * readbacks. After a failure those have been discarded, with their destinations unwritten. */
LT_API lt_status lt_queue_sync_in_step(struct lt_queue *queue);

/* Returns false if the queue has no stream, or if the stream is known to have finished. Does not
 * ask the driver. */
LT_API bool lt_queue_stream_may_be_busy(struct lt_queue *queue);

/* Whether some small download has yet to be copied from the queue's pinned buffer to its
 * destination. */
LT_API bool lt_queue_has_readbacks(struct lt_queue *queue);

/* Returns the driver's stream, or null if the device has none. Unlike lt_queue_native it neither
 * waits nor tells the queue to expect foreign work, so use it only to record events in a step. */
LT_API void *lt_queue_stream(const struct lt_queue *queue);

/* Whether the queue came from lt_queue_borrow, so that it never defers an operation. */
LT_API bool lt_queue_is_borrowed(const struct lt_queue *queue);

/* Returns a word in the queue that starts as null and that the core never reads. The diagnostics
 * own whatever they store there, and free it in their `releasing` hook. */
LT_API _Atomic(void *) *lt_queue_diagnostics_slot(struct lt_queue *queue);
