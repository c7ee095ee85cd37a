/* Implements queues and events, as thin wrappers around the core's. */
#include "ol/implementation.h"

#include <stdlib.h>

#include "ol/exit.h"
#include "ol/handles.h"

struct lt_ol_event {
  struct lt_event *core;
  void *queue_handle;
  bool is_timed;
};

lt_status lt_ol_queue_destroy(struct lt_ol_queue *queue) {
  if (queue->core)
    lt_queue_destroy(queue->core);
  free(queue);
  return NULL;
}

lt_status lt_ol_queue_create(struct lt_device *device, ol_queue_handle_t *out) {
  LT_TRY(lt_ol_exit_prepare());
  struct lt_ol_queue *queue = malloc(sizeof *queue);
  if (!queue)
    return &lt_no_host_memory;
  *queue = (struct lt_ol_queue){.device = device};
  lt_status error = lt_queue_create(device, &queue->core);
  if (!error)
    error = lt_ol_handle_make(LT_OL_QUEUE, queue, &queue->handle);
  if (error)
    lt_ol_queue_destroy(queue);
  else
    *out = queue->handle;
  return error;
}

lt_status lt_ol_queue_sync(struct lt_ol_queue *queue) { return lt_queue_sync(queue->core); }

lt_status lt_ol_queue_call(struct lt_ol_queue *queue, ol_host_function_cb_t callback, void *data) {
  return lt_queue_call(queue->core, callback, data);
}

lt_status lt_ol_queue_native(struct lt_ol_queue *queue, void **out) {
  return lt_queue_native(queue->core, out);
}

lt_status lt_ol_queue_info(struct lt_ol_queue *queue, ol_queue_info_t what,
                           struct lt_ol_reply reply) {
  if (what == OL_QUEUE_INFO_DEVICE)
    return LT_OL_REPLY(reply, void *, lt_ol_device_handle(queue->device));
  bool is_idle = false;
  if (reply.value)
    LT_TRY(lt_queue_is_idle(queue->core, &is_idle));
  return LT_OL_REPLY(reply, bool, is_idle);
}

static lt_status find_listed(const ol_event_handle_t *events, size_t index, void **event) {
  if (!events[index])
    return lt_fail(LT_ERR_INVALID_NULL_HANDLE, "olWaitEvents: Events[%zu] is null", index);
  if (!lt_ol_handle_find(LT_OL_EVENT, events[index], event))
    return lt_ol_handle_error(LT_OL_EVENT, events[index], "olWaitEvents", "one of Events");
  return NULL;
}

lt_status lt_ol_queue_wait_events(struct lt_ol_queue *queue, const ol_event_handle_t *events,
                                  size_t count) {
  void *event = NULL;
  for (size_t i = 0; i < count; i++) /* so that a bad list leaves the queue as it was */
    LT_TRY(find_listed(events, i, &event));
  for (size_t i = 0; i < count; i++) {
    LT_TRY(find_listed(events, i, &event));
    LT_TRY(lt_queue_wait_event(queue->core, ((struct lt_ol_event *)event)->core));
  }
  return NULL;
}

lt_status lt_ol_event_destroy(struct lt_ol_event *event) {
  if (event->core)
    lt_event_release(event->core);
  free(event);
  return NULL;
}

static lt_status record(struct lt_ol_queue *queue, bool is_timed, ol_event_handle_t *out) {
  struct lt_ol_event *event = malloc(sizeof *event);
  if (!event)
    return &lt_no_host_memory;
  *event = (struct lt_ol_event){.queue_handle = queue->handle, .is_timed = is_timed};
  void *handle;
  lt_status error = lt_event_record(queue->core, is_timed, &event->core);
  if (!error)
    error = lt_ol_handle_make(LT_OL_EVENT, event, &handle);
  if (error)
    lt_ol_event_destroy(event);
  else
    *out = handle;
  return error;
}

lt_status lt_ol_event_create(struct lt_ol_queue *queue, ol_event_handle_t *out) {
  return record(queue, false, out);
}

lt_status lt_ol_event_create_timed(struct lt_ol_queue *queue, ol_event_handle_t *out) {
  return record(queue, true, out);
}

lt_status lt_ol_event_sync(struct lt_ol_event *event) { return lt_event_sync(event->core); }

lt_status lt_ol_event_info(struct lt_ol_event *event, ol_event_info_t what,
                           struct lt_ol_reply reply) {
  if (what == OL_EVENT_INFO_QUEUE)
    return LT_OL_REPLY(reply, void *, event->queue_handle);
  bool is_complete = false;
  if (reply.value)
    LT_TRY(lt_event_poll(event->core, &is_complete));
  return LT_OL_REPLY(reply, bool, is_complete);
}

lt_status lt_ol_event_elapsed(struct lt_ol_event *start, struct lt_ol_event *end, int64_t *out) {
  if (!start->is_timed || !end->is_timed)
    return lt_fail(LT_ERR_INVALID_EVENT, "%s keeps no time: make it with olxCreateTimedEvent",
                   start->is_timed ? "End" : "Start");
  return lt_event_elapsed(start->core, end->core, out);
}
