/* Events, which mark a point in a queue. Any thread may call. */
#pragma once
#include "core/queue/queue.h"

struct lt_event;

/* The event completes with the work queued before it, and outlives the queue. */
LT_API lt_status lt_event_record(struct lt_queue *queue, bool timed, struct lt_event **out);
LT_API void lt_event_release(struct lt_event *event);

LT_API lt_status lt_event_sync(struct lt_event *event);
LT_API lt_status lt_event_poll(struct lt_event *event, bool *done);

/* Both are timed and on one device. Waits for them. Negative if `end` came first. */
LT_API lt_status lt_event_elapsed(struct lt_event *start, struct lt_event *end,
                                  int64_t *nanoseconds);

/* Later work on the queue waits for the event, which may be of any device and may be released at
 * once. */
LT_API lt_status lt_queue_wait_event(struct lt_queue *queue, struct lt_event *event);
