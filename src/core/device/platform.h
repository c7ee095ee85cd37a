/* Platforms: one for each backend. This is the Enumerate stage. Any thread may call. */
#pragma once
#include "base/fork.h"
#include "base/once.h"
#include "base/range_map.h"
#include "core/vendors.h"

struct lt_device;

/* The host memory that Lighter has pinned for one platform's devices. Private to core/memory. */
struct lt_pinned_memory {
  struct lt_fork_lock lock;
  struct lt_range_map pinned, spans;

  /* Changing `spans` needs this too, so that copies can look while `lock` waits for the driver. */
  struct lt_fork_lock spans_lock;
};

/* Lives as long as the process. */
struct lt_platform {
  const struct lt_vendor *vendor;
  const struct lt_backend *backend;
  struct lt_once started;
  bool driver_touched;
  struct lt_pinned_memory pinned;

  /* Valid once it has started. Includes devices that are broken or that the user left out. */
  struct lt_name version;
  struct lt_device *devices;
  unsigned device_count;
};

/* The platform at `index`, or null past the last. Starts nothing. */
LT_API struct lt_platform *lt_platform_at(size_t index);

/* Loads the driver and lists the devices, the first time. Opens no device. Fails, with the same
 * reason each time, if the driver does not start or LIGHTER_DEVICES leaves the platform out. */
LT_API lt_status lt_platform_start(struct lt_platform *platform);

/* Null if the platform offers a device, and otherwise why it does not. Starts it. */
LT_API lt_status lt_platform_why_empty(struct lt_platform *platform);

#define LT_ALL_FAMILIES (~0u)

/* The most devices that one visit offers, of all platforms together. */
enum { LT_MAX_DEVICES = 256 };

/* Calls `visit` for each working device that LIGHTER_DEVICES admits, in the user's order, until it
 * returns false; returns false if it did. Only platforms whose family is in the set `families` take
 * part, and each is started when its turn comes. No lock is held during a visit. */
LT_API bool lt_devices_visit(unsigned families, bool (*visit)(struct lt_device *device, void *data),
                             void *data);
