/* Fences, which mark a point in every queue. Any thread may call. */
#pragma once
#include "core/queue/event.h"

/* The work that created queues held at some moment. It has no events if they were idle. */
struct lt_fence {
  struct lt_event **events;
  size_t count;
};

/* A null device means all. Waits for a queue only if it cannot record an event there. */
void lt_fence_record(const struct lt_device *device, struct lt_fence *out);

/* Work that failed counts as finished; its queue reports the failure. */
bool lt_fence_is_complete(const struct lt_fence *fence);
void lt_fence_wait(const struct lt_fence *fence);
void lt_fence_release(struct lt_fence *fence);

/* Waits for the work that created queues hold now, destroyed ones included. A null device means
 * all. On a queue's own thread, leaves that queue out. */
LT_API void lt_queues_drain(const struct lt_device *device);
