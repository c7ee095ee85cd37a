/* How the host waits for a GPU: it polls while that is cheap compared with being woken, and then
 * sleeps. The driver's own waits do only one or the other, as set by the flags of a context that
 * other libraries share. Any thread may call, with an open GPU. Errors are the backend's, without
 * the device's label. */
#pragma once
#include "core/device/device.h"

/* Not a failure: what a queue's operation returns if it would have to wait and may not. Compare it
 * by address. It never reaches a front end. */
extern const struct lt_error lt_would_block;

/* These block until the stream or the backend's event has finished. They fail only if lt_poll
 * does. */
lt_status lt_wait_for_stream(struct lt_device *device, void *stream);
lt_status lt_wait_for_event(struct lt_device *device, void *event);

/* Calls the backend's `poll` or `event_poll`. Callers take an error to mean that the work will
 * never run, so this fails only if a second attempt fails too, as it does after a fault. */
typedef lt_status (*lt_poll_fn)(void *context, void *subject, bool *done);
lt_status lt_poll(struct lt_device *device, lt_poll_fn poll, void *subject, bool *done);
