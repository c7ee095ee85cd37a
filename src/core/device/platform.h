/* A platform is one backend's driver and the devices that it lists. Starting one is the Enumerate
 * stage of docs/architecture.md. Any thread may call. */
#pragma once
#include "base/fork.h"
#include "base/once.h"
#include "base/range_map.h"
#include "core/device/visibility.h"

struct lt_device;

/* The host memory that Lighter has pinned for one platform's devices. Private to core/memory. */
struct lt_pinned_memory {
  struct lt_fork_lock lock;   /* held for a whole pin or unpin, including the driver's call */
  struct lt_range_map ranges; /* as the application gave them */
  struct lt_range_map spans;  /* as the driver pinned them */

  /* Changing a map takes both locks, and reading it takes either. Copies take this one, so they
   * do not wait while the driver pins. */
  struct lt_fork_lock spans_lock;
};

/* A platform lives as long as the process. */
struct lt_platform {
  const struct lt_vendor *vendor;
  const struct lt_backend *backend;
  struct lt_once started;
  bool driver_touched; /* its driver has begun to start, so a forked child cannot use it */
  struct lt_pinned_memory pinned;

  /* These are valid once the platform has started. The devices include those that are broken and
   * those that the user left out. */
  struct lt_name version;
  struct lt_device *devices;
  unsigned device_count;
  struct lt_numbering numbering;
};

/* Returns the platform at `index`, or null past the last. Starts no driver. */
LT_API struct lt_platform *lt_platform_at(size_t index);

/* Loads the driver and lists its devices on the first call, and blocks other callers meanwhile.
 * Opens no device. Fails if the driver does not start or LIGHTER_DEVICES leaves the platform out. A
 * failure is final: the platform has no devices, and later calls return the same error. */
LT_API lt_status lt_platform_start(struct lt_platform *platform);

/* Starts the platform. Returns null if it offers a device, and otherwise the reason why not. */
LT_API lt_status lt_platform_why_empty(struct lt_platform *platform);

#define LT_ALL_FAMILIES (~0u)

/* The most devices that lt_devices_visit offers, from all platforms together. */
enum { LT_MAX_DEVICES = 256 };

/* Calls `visit` for each working device that LIGHTER_DEVICES admits, in the user's order. Stops and
 * returns false as soon as `visit` returns false. `families` has the bit `1 << family` set for each
 * platform to include, and each is started when its turn comes. No lock is held during `visit`. */
LT_API bool lt_devices_visit(unsigned families, bool (*visit)(struct lt_device *device, void *data),
                             void *data);
