/* The list of OpenMP's numbered devices. The registry adds to it, and omp/devices/select.h finds
 * the device that a number means. Any thread may call. */
#pragma once
#include "mapping/device.h"

/* Lives as long as the process, and never changes its number. */
struct omp_device {
  struct lt_device *core;
  unsigned number;
  struct lt_name type; /* "sm_90" */
  unsigned fork_generation;
  struct lt_once opened;
  bool has_chosen_zero_copy;  /* under the registry's lock */
  atomic_bool has_warned;     /* that the host does its work */
  atomic_bool is_reported;    /* an OMPT tool, if there is one, has been told of it */
  atomic_bool has_teams_icvs; /* an image can call omp_set_num_teams or its like */

  struct lt_map_device map; /* the mapping engine's part */
};

/* These two convert between a device and that part. Null, for the host, stays null. */
static inline struct lt_map_device *lt_omp_map_device(struct omp_device *device) {
  return device ? &device->map : NULL;
}
static inline struct omp_device *lt_omp_device_of(const struct lt_map_device *map) {
  return map ? LT_CONTAINER(map, struct omp_device, map) : NULL;
}

/* The devices that have been numbered so far. These do not look for new libraries. */
unsigned lt_omp_device_count(void);
struct omp_device *lt_omp_device_at(unsigned number);

/* Gives the device the next number, unless it has one or LT_MAX_DEVICES are taken. The caller holds
 * the registry's lock. `await_close` is for its lt_map_device. A failure adds nothing. */
lt_status lt_omp_device_add(struct lt_device *core, void (*await_close)(void));
