/* Times operations on the device that does them, and books them in the ledger and the trace.
 * Nothing here makes the program wait for a device before it ends. Any thread may call. */
#pragma once
#include "core/queue/queue.h"
#include "diagnostics/common/statistics.h"

/* These go round the submission of one operation. With a null queue it is timed on the host.
 * `launch` is null for all but kernels. The span is null without a profile or a trace. */
struct lt_span *lt_span_begin(struct lt_queue *queue, struct lt_tally *tally, size_t bytes,
                              const struct lt_launch *launch);
void lt_span_end(struct lt_span *span, bool was_submitted);

/* Books the queue's operations that have finished. */
void lt_spans_collect(struct lt_queue *queue);

/* The queue is about to be freed. */
void lt_spans_release(struct lt_queue *queue);

/* Books all that are left, after giving them a moment to finish if `patiently`. */
void lt_spans_finish(bool patiently);

/* "to device", "kernel" and so on. */
const char *lt_topic_name(uintptr_t topic);
