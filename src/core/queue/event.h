/* An event marks a point in a queue. Any thread may call. */
#pragma once
#include "core/queue/queue.h"

struct lt_event;

/* Records an event that completes with the work queued before it. The caller releases the event,
 * which may outlive the queue. After a failure there is no event. */
LT_API lt_status lt_event_record(struct lt_queue *queue, bool timed, struct lt_event **out);

/* Does not wait, and may be called before the event has completed. */
LT_API void lt_event_release(struct lt_event *event);

/* Blocks until the event completes. Also returns the error of a deferred operation before the
 * event, if the queue had not reported it when it reached the event. The caller still holds the
 * event. */
LT_API lt_status lt_event_sync(struct lt_event *event);

/* Asks whether the event has completed, without waiting. */
LT_API lt_status lt_event_poll(struct lt_event *event, bool *done);

/* Waits for two timed events of one device, and finds the time between them. The time is negative
 * if `end` came first. */
LT_API lt_status lt_event_elapsed(struct lt_event *start, struct lt_event *end,
                                  int64_t *nanoseconds);

/* Makes later work on the queue wait for the event. The event may belong to any device, and the
 * caller may release it at once. */
LT_API lt_status lt_queue_wait_event(struct lt_queue *queue, struct lt_event *event);
