/* Implements reference-counted events. An event is deferred like any other operation, so waiting
 * has two steps: until its queue records it, and then until the driver's event completes. On the
 * CPU device it is complete once it is recorded. */
#include "core/queue/event.h"

#include <stdlib.h>

#include "core/diagnostics.h"
#include "core/queue/internal.h"
#include "core/queue/wait.h"

enum state {
  DEFERRED,  /* its queue's thread has yet to record it */
  ON_STREAM, /* recorded, so the driver knows whether it has completed */
  COMPLETE,
};

struct lt_event {
  atomic_uint references;
  struct lt_device *device;
  unsigned fork_generation;
  void *native;
  atomic_uint state;
  struct lt_signal recorded;

  /* These are set before the state leaves DEFERRED. */
  lt_status failure;
  uint64_t time; /* on the CPU device only */
};

void lt_event_release(struct lt_event *event) {
  if (atomic_fetch_sub(&event->references, 1) != 1)
    return;
  struct lt_device *device = event->device;
  if (event->native && lt_device_is_open(device))
    device->backend->streams->event_destroy(device->context, event->native);
  free(event);
}

/* Submits an operation whose parameter is a new reference to the event. The operation drops that
 * reference with release_parameter; if it never runs, this function does. */
static lt_status submit(struct lt_queue *queue, lt_operation operation, struct lt_event *event) {
  atomic_fetch_add(&event->references, 1);
  struct lt_event *held = event;
  lt_status error =
      lt_queue_submit(queue, operation, (void *)&held, sizeof(void *), (struct lt_task_payload){0});
  if (error && held)
    atomic_fetch_sub(&event->references, 1);
  return error;
}

static void release_parameter(void *parameters) {
  struct lt_event **held = (struct lt_event **)parameters;
  lt_event_release(*held);
  *held = NULL;
}

static lt_status record_operation(struct lt_queue *queue, void *parameters, bool may_block) {
  struct lt_event *event = *(struct lt_event **)parameters;
  lt_status error = NULL;
  /* The driver's event would complete before the pending readbacks had reached their
   * destinations. */
  if (atomic_load(&queue->readbacks.count)) {
    if (!may_block)
      return &lt_would_block;
    error = lt_queue_sync_stream(queue);
  }
  if (queue->ops && !error)
    error = lt_queue_issue(
        queue, queue->ops->event_record(queue->device->context, event->native, queue->stream));
  /* A failed event counts as complete, so the earlier work must really have finished. */
  if (error && may_block)
    lt_queue_sync_stream(queue);
  event->failure = error ? error : atomic_load(&queue->failure);
  bool is_cpu = lt_device_is_cpu(queue->device);
  event->time = is_cpu ? lt_clock_now() : 0;
  atomic_store(&event->state, is_cpu || error ? COMPLETE : ON_STREAM);
  lt_signal_notify(&event->recorded);
  release_parameter(parameters);
  return error;
}

lt_status lt_event_record(struct lt_queue *queue, bool timed, struct lt_event **out) {
  struct lt_device *device = queue->device;
  LT_TRY(lt_device_open(device));
  struct lt_event *event = calloc(1, sizeof *event);
  if (!event)
    return &lt_no_host_memory;
  atomic_init(&event->references, 1);
  event->device = device;
  event->fork_generation = lt_fork_generation();
  lt_status error = NULL;
  if (queue->ops)
    error = lt_device_wrap_error(device,
                                 queue->ops->event_create(device->context, timed, &event->native));
  if (!error)
    error = submit(queue, record_operation, event);
  if (error)
    lt_event_release(event);
  else
    *out = event;
  return error;
}

static lt_status check_usable(struct lt_event *event) {
  if (atomic_load(&event->state) == DEFERRED && event->fork_generation != lt_fork_generation())
    return lt_fail(LT_ERR_INVALID_EVENT,
                   "the event's work was queued before the fork, and does not run in the child");
  return lt_device_open(event->device);
}

lt_status lt_event_sync(struct lt_event *event) {
  LT_TRY(check_usable(event));
  uint64_t since = lt_diagnostics_begin_wait();
  for (;;) {
    unsigned seen = lt_signal_read(&event->recorded);
    if (atomic_load(&event->state) != DEFERRED)
      break;
    lt_signal_wait(&event->recorded, seen);
  }
  if (atomic_load(&event->state) == ON_STREAM) {
    LT_TRY(lt_device_wrap_error(event->device, lt_wait_for_event(event->device, event->native)));
    atomic_store(&event->state, COMPLETE);
  }
  lt_diagnostics_end_wait(event->device, since);
  return event->failure;
}

lt_status lt_event_poll(struct lt_event *event, bool *done) {
  LT_TRY(check_usable(event));
  struct lt_device *device = event->device;
  unsigned state = atomic_load(&event->state);
  if (state == ON_STREAM)
    return lt_device_wrap_error(
        device, lt_poll(device, device->backend->streams->event_poll, event->native, done));
  *done = state == COMPLETE;
  return NULL;
}

lt_status lt_event_elapsed(struct lt_event *start, struct lt_event *end, int64_t *nanoseconds) {
  struct lt_device *device = start->device;
  if (end->device != device)
    return lt_fail(LT_ERR_INVALID_DEVICE, "events on %s and %s share no clock", device->label,
                   end->device->label);
  LT_TRY(lt_event_sync(start));
  LT_TRY(lt_event_sync(end));
  if (start->native)
    return lt_device_wrap_error(
        device, device->backend->streams->event_elapsed(device->context, start->native, end->native,
                                                        nanoseconds));
  *nanoseconds = (int64_t)(end->time - start->time);
  return NULL;
}

static lt_status wait_event_operation(struct lt_queue *queue, void *parameters, bool may_block) {
  struct lt_event *event = *(struct lt_event **)parameters;
  unsigned state = atomic_load(&event->state);
  lt_status error;
  if (state == ON_STREAM && event->device->backend == queue->device->backend && !event->failure)
    error = lt_queue_issue(
        queue, queue->ops->wait_event(queue->device->context, queue->stream, event->native));
  else if (may_block || (state == COMPLETE && !event->failure))
    error = lt_event_sync(event);
  else
    return &lt_would_block;
  release_parameter(parameters);
  return error;
}

lt_status lt_queue_wait_event(struct lt_queue *queue, struct lt_event *event) {
  return submit(queue, wait_event_operation, event);
}
