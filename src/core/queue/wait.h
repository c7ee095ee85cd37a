/* The waiting policy for GPUs: poll while that is cheap next to being woken, then sleep. The
 * driver's own waits do one or the other, as the flags of a context shared with other libraries
 * say. */
#pragma once
#include "core/device/device.h"

/* Not a failure: what a queue's operation returns if it would have to wait and may not. Compare it
 * by address. It never reaches a front end. */
extern const struct lt_error lt_would_block;

/* The errors are the backend's, without the device's label. */
lt_status lt_wait_for_stream(struct lt_device *device, void *stream);
lt_status lt_wait_for_event(struct lt_device *device, void *event);

/* Calls the backend's `poll` or `event_poll`. Callers take an error to mean that the work will
 * never run, so it is given only if asking again fails too, as it does after a fault. */
typedef lt_status (*lt_poll_fn)(void *context, void *subject, bool *done);
lt_status lt_poll(struct lt_device *device, lt_poll_fn poll, void *subject, bool *done);
