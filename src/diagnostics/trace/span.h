/* A span times one kernel, copy or fill on the device that performs it. When the operation has
 * finished, the span is recorded: added to its counter, for the profile, and to the trace. Any
 * thread may call, unless it holds the statistics lock. Only lt_spans_release and lt_spans_finish
 * wait for a device. */
#pragma once
#include "core/queue/queue.h"
#include "diagnostics/common/statistics.h"

/* Call these before and after submitting one operation, on the same thread. A lock is held between
 * them, which keeps other threads from beginning a span on the queue. With a null queue the
 * operation is timed on the host. `launch` is null for all but kernels.
 *
 * The span is null if there is no profile or trace, or no memory, and lt_span_end accepts that. The
 * caller must not use the span after lt_span_end, which discards it unless it `was_submitted`. */
struct lt_span *lt_span_begin(struct lt_queue *queue, struct lt_counter *counter, size_t bytes,
                              const struct lt_launch *launch);
void lt_span_end(struct lt_span *span, bool was_submitted);

/* Records the queue's spans whose operations have finished. */
void lt_spans_collect(struct lt_queue *queue);

/* Records and frees the spans of a queue that is about to be freed. It waits up to two seconds for
 * them to finish, and records the rest as unfinished. */
void lt_spans_release(struct lt_queue *queue);

/* Records the spans of all queues, at the end of the run. With `may_wait`, it first waits up to two
 * seconds for them to finish. The rest are recorded as unfinished. */
void lt_spans_finish(bool may_wait);

/* Records the spans that are left as unfinished, without calling a driver. */
void lt_spans_abandon(void);
