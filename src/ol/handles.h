/* The Offload API's handles. A handle is a number made of a kind, an index and a generation, so a
 * bad one is detected without dereferencing it. All handles become invalid when their session ends.
 * Any thread may call. */
#pragma once
#include "core/device/device.h"
#include "offload/OffloadExt.h"

enum lt_ol_kind {
  LT_OL_NO_HANDLE,
  LT_OL_PLATFORM,
  LT_OL_DEVICE,
  LT_OL_QUEUE,
  LT_OL_EVENT,
  LT_OL_PROGRAM,
  LT_OL_SYMBOL,
  LT_OL_KINDS
};

/* Platforms and devices are never destroyed, so their handles are computed. A null argument means
 * the HOST platform or device. */
ol_platform_handle_t lt_ol_platform_handle(const struct lt_platform *platform);
ol_device_handle_t lt_ol_device_handle(const struct lt_device *device);

/* Makes a handle of one of the other kinds. The caller still owns the object, also after
 * a failure. */
lt_status lt_ol_handle_make(enum lt_ol_kind kind, void *object, void **handle);

/* Sets *object and returns true if the handle is a valid one of that kind. Takes no lock. */
bool lt_ol_handle_find(enum lt_ol_kind kind, const void *handle, void **object);

/* Like lt_ol_handle_find, but also invalidates the handle. Of several threads that try at once, one
 * succeeds. */
bool lt_ol_handle_take(enum lt_ol_kind kind, const void *handle, void **object);

/* Returns the error for a handle that was not found. The two names are for the message. */
LT_COLD __attribute__((returns_nonnull)) lt_status lt_ol_handle_error(enum lt_ol_kind kind,
                                                                      const void *handle,
                                                                      const char *function,
                                                                      const char *parameter);

/* Frees the handles of one kind that an ended session left, and calls `release` (which may be null)
 * for each object, with no lock held. */
void lt_ol_handles_sweep(uint64_t session, enum lt_ol_kind kind, void (*release)(void *object));
