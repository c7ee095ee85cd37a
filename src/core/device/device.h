/* Devices. This is the Open stage. Any thread may call. */
#pragma once
#include <stdlib.h>

#include "core/device/platform.h"
#include "core/memory/pool.h"
#include "core/queue/recent_launches.h"
#include "core/queue/staging.h"

/* Lives as long as the process. Of the front ends, only the diagnostics read past the first group.
 */
struct lt_device {
  struct lt_platform *platform;
  const struct lt_vendor *vendor;
  const struct lt_backend *backend;
  unsigned index; /* in its platform */
  char label[24]; /* "cuda:1" */
  struct lt_device_info info;
  lt_status defect; /* why the driver could not describe it; such a device is never offered */

  struct lt_once opened;
  void *context;
  struct lt_pool pools[LT_MEMORY_KINDS];
  struct lt_staging staging;
  struct lt_fork_lock spare_queues_lock;
  struct lt_queue *spare_queues;
};

/* True for the CPU device, whose memory the host can address and whose work ends with the call. */
static inline bool lt_device_is_cpu(const struct lt_device *device) {
  return device->vendor->is_host;
}

/* Makes the device's context, the first time. Fails, with the same reason each time, if that did
 * not work or if the device is a GPU whose driver was started before a fork. Whatever creates a
 * resource calls this itself. */
LT_API lt_status lt_device_open(struct lt_device *device);

/* Whether the backend may be called with the device's context. */
static inline bool lt_device_is_open(struct lt_device *device) {
  return lt_once_is_done(&device->opened) && !device->opened.outcome;
}

/* Has `handler` run at exit, before the open device's driver shuts down in a handler of its own.
 * `families` starts as 0 and goes with the handler, which is registered once for each driver. */
static inline lt_status lt_device_at_exit(const struct lt_device *device, atomic_uint *families,
                                          void (*handler)(void)) {
  unsigned family = 1u << device->vendor->family;
  bool is_first = !(*families & family) && !(atomic_fetch_or(families, family) & family);
  if (!is_first || atexit(handler) == 0)
    return NULL;
  *families &= ~family; /* so that the next caller tries again */
  return &lt_no_host_memory;
}

/* Opens the device only if the query needs that. */
LT_API lt_status lt_device_query(struct lt_device *device, enum lt_query what, uint64_t *value);

/* Does nothing on a device that has no such limit. */
lt_status lt_device_set_limit(struct lt_device *device, enum lt_limit limit, size_t size);

/* Puts the device's label before a backend's error. Null stays null. */
static inline lt_status lt_device_wrap_error(const struct lt_device *device, lt_status error) {
  return LT_LIKELY(!error)
             ? NULL
             : lt_error_wrap(lt_recent_launches_annotate(device, error), "%s", device->label);
}

/* For platform.c: fills a zeroed device, and asks the backend to describe it if `wanted`. */
void lt_device_init(struct lt_device *device, struct lt_platform *platform, unsigned index,
                    bool wanted);
