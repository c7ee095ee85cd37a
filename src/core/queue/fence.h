/* A fence marks a point in every created queue at once. Borrowed queues are not covered, since
 * their users wait for them. Any thread may call. */
#pragma once
#include "core/queue/event.h"

/* An event on each queue that was busy when the fence was recorded. */
struct lt_fence {
  struct lt_event **events;
  size_t count;
};

/* Records a fence over the device's queues, or those of all devices if it is null. Cannot fail: if
 * an event cannot be recorded on a queue, this waits for that queue instead. The caller releases
 * the fence. */
void lt_fence_record(const struct lt_device *device, struct lt_fence *out);

/* The first of these polls, and the second blocks. Work that failed counts as finished, and its
 * queue reports the failure. */
bool lt_fence_is_complete(const struct lt_fence *fence);
void lt_fence_wait(const struct lt_fence *fence);

void lt_fence_release(struct lt_fence *fence);

/* Waits for the work that is now on the device's created queues, including destroyed ones. A null
 * device means all. On a queue's own thread, it skips that queue. Returns no errors. */
LT_API void lt_queues_drain(const struct lt_device *device);

/* For an exit handler: the same for all devices, but returns false if work is still unfinished
 * after the timeout. It leaves out a queue that would copy to this thread's stack, since the
 * function that asked for the copy may have returned. */
LT_API bool lt_queues_drain_at_exit(uint64_t timeout_ns);

/* Waits for the work on one of the driver's streams, which the application has made or has got from
 * lt_queue_native. Null is the driver's default stream. The device must be open. */
lt_status lt_native_stream_sync(struct lt_device *device, void *native);
