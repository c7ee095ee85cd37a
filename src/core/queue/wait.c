/* Waits for a stream or an event: polls for a time proportional to the backend's `wake_ns`, and
 * then sleeps on an event. */
#include "core/queue/wait.h"

const struct lt_error lt_would_block = {.code = LT_ERR_UNKNOWN,
                                        .text = "the operation has to wait"};

/* Polling lasts this many times the cost of a wake-up, so sleeping adds at most 5% to any wait. */
enum { POLL_FACTOR = 20 };

lt_status lt_poll(struct lt_device *device, lt_poll_fn poll, void *subject, bool *done) {
  return LT_LIKELY(!poll(device->context, subject, done)) ? NULL
                                                          : poll(device->context, subject, done);
}

static lt_status poll_briefly(struct lt_device *device, lt_poll_fn poll, void *subject,
                              bool *done) {
  uint64_t budget = (uint64_t)POLL_FACTOR * device->backend->streams->wake_ns;
  struct lt_spin spin = {0};
  do
    LT_TRY(lt_poll(device, poll, subject, done));
  while (!*done && lt_spin(&spin, budget));
  return NULL;
}

/* This is the fallback if sleeping fails. Returning early would let the caller reuse memory that
 * the stream is still using. If the device has faulted, polling fails too. */
static lt_status poll_until_done(struct lt_device *device, lt_poll_fn poll, void *subject) {
  for (bool done = false; !done;)
    LT_TRY(poll_briefly(device, poll, subject, &done));
  return NULL;
}

lt_status lt_wait_for_event(struct lt_device *device, void *event) {
  const struct lt_stream_ops *ops = device->backend->streams;
  bool done;
  LT_TRY(poll_briefly(device, ops->event_poll, event, &done));
  return done || !ops->event_sync(device->context, event)
             ? NULL
             : poll_until_done(device, ops->event_poll, event);
}

static lt_status sleep_for_stream(struct lt_device *device, void *stream) {
  const struct lt_stream_ops *ops = device->backend->streams;
  void *event;
  LT_TRY(ops->event_create(device->context, false, &event));
  lt_status error = ops->event_record(device->context, event, stream);
  if (!error)
    error = ops->event_sync(device->context, event);
  ops->event_destroy(device->context, event);
  return error;
}

lt_status lt_wait_for_stream(struct lt_device *device, void *stream) {
  const struct lt_stream_ops *ops = device->backend->streams;
  bool done;
  LT_TRY(poll_briefly(device, ops->poll, stream, &done));
  return done || !sleep_for_stream(device, stream) ? NULL
                                                   : poll_until_done(device, ops->poll, stream);
}
