/* Implements fences and draining, by visiting every busy queue. */
#include "core/queue/fence.h"

#include <time.h>

#include "base/array.h"
#include "core/queue/internal.h"

static void drain(struct lt_queue *queue, void *unused) {
  (void)unused;
  if (queue == lt_queue_of_this_thread())
    return;
  lt_queue_wait_tasks(queue);
  lt_queue_sync_stream(queue);
}

void lt_queues_drain(const struct lt_device *device) { lt_queues_visit_busy(device, drain, NULL); }

static void add_to_fence(struct lt_queue *queue, void *data) {
  struct lt_fence *fence = data;
  bool idle;
  if (lt_queue_is_idle(queue, &idle) || idle)
    return;
  struct lt_event **events =
      (struct lt_event **)lt_array_grow((void *)fence->events, fence->count, sizeof(void *));
  if (events)
    fence->events = events;
  if (events && !lt_event_record(queue, false, &events[fence->count]))
    fence->count++;
  else
    drain(queue, NULL);
}

void lt_fence_record(const struct lt_device *device, struct lt_fence *out) {
  *out = (struct lt_fence){0};
  lt_queues_visit_busy(device, add_to_fence, out);
}

bool lt_fence_is_complete(const struct lt_fence *fence) {
  for (size_t i = 0; i < fence->count; i++) {
    bool done;
    if (!lt_event_poll(fence->events[i], &done) && !done)
      return false;
  }
  return true;
}

static void add_unless_it_copies_to_stack(struct lt_queue *queue, void *fence) {
  const size_t reach = 64 * LT_KIB; /* covers the frames of `exit` and of its handlers */
  uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
  if (!lt_readback_overlaps(queue, (const void *)(frame - reach), 2 * reach))
    add_to_fence(queue, fence);
}

bool lt_queues_drain_at_exit(uint64_t timeout_ns) {
  struct lt_fence fence = {0};
  lt_queues_visit_busy(NULL, add_unless_it_copies_to_stack, &fence);
  bool is_complete;
  for (uint64_t start = lt_clock_now();
       !(is_complete = lt_fence_is_complete(&fence)) && lt_clock_now() - start < timeout_ns;)
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
  lt_fence_release(&fence);
  return is_complete;
}

void lt_fence_wait(const struct lt_fence *fence) {
  for (size_t i = 0; i < fence->count; i++)
    lt_event_sync(fence->events[i]);
}

void lt_fence_release(struct lt_fence *fence) {
  for (size_t i = 0; i < fence->count; i++)
    lt_event_release(fence->events[i]);
  free((void *)fence->events);
  *fence = (struct lt_fence){0};
}

lt_status lt_native_stream_sync(struct lt_device *device, void *native) {
  const struct lt_stream_ops *ops = device->backend->streams;
  if (!ops)
    return NULL;
  if (ops->sync_native)
    return lt_device_wrap_error(device, ops->sync_native(device->context, native));
  if (native)
    lt_queues_drain(device);
  void *event = ops->record_all_work(device->context);
  if (!event)
    return NULL;
  lt_status error = lt_wait_for_event(device, event);
  ops->event_destroy(device->context, event);
  return lt_device_wrap_error(device, error);
}
