/* Describes a device, and opens it: this is the Open stage of docs/architecture.md. Any thread may
 * call. */
#pragma once
#include <stdlib.h>

#include "core/device/platform.h"
#include "core/memory/pool.h"
#include "core/queue/recent_launches.h"
#include "core/queue/staging.h"

/* A device lives as long as the process. Its first group of fields is constant, and front ends may
 * read it. The second group is private to the core and the diagnostics. */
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
  atomic_bool has_loaded; /* a program */
  struct lt_pool pools[LT_MEMORY_KINDS];
  struct lt_staging staging;
  struct lt_fork_lock spare_queues_lock;
  struct lt_queue *spare_queues; /* idle queues for lt_queue_borrow */
};

/* Whether the device is the host's own processors: the host can address its memory, and its work
 * has finished when the backend's call returns. */
static inline bool lt_device_is_cpu(const struct lt_device *device) {
  return device->vendor->is_host;
}

/* Creates the device's context on the first call, and blocks other callers meanwhile. Fails if the
 * driver does, or if the device is a GPU whose driver was started before a fork. A failure is
 * final: later calls return the same error. Every function that creates a resource calls this
 * itself. */
LT_API lt_status lt_device_open(struct lt_device *device);

/* Whether the backend may be called with the device's context. */
static inline bool lt_device_is_open(struct lt_device *device) {
  return lt_once_is_done(&device->opened) && !device->opened.outcome;
}

/* Opens the device only if the query needs that. */
LT_API lt_status lt_device_query(struct lt_device *device, enum lt_query what, uint64_t *value);

/* Opens the device and sets the limit. Succeeds with no effect if the backend has no limits. */
lt_status lt_device_set_limit(struct lt_device *device, enum lt_limit limit, size_t size);

/* Prefixes a backend's error with the device's label and, if it could be a kernel's fault, adds the
 * recent launches. Null stays null. */
static inline lt_status lt_device_wrap_error(const struct lt_device *device, lt_status error) {
  return LT_LIKELY(!error)
             ? NULL
             : lt_error_wrap(lt_recent_launches_annotate(device, error), "%s", device->label);
}

/* For platform.c: initialises a zeroed device. If it is `wanted`, asks the backend to describe it,
 * and keeps any failure in `defect`. */
void lt_device_init(struct lt_device *device, struct lt_platform *platform, unsigned index,
                    bool wanted);
