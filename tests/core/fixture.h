/* Opens a GPU of the CUDA simulator, for tests that count what the core asks of a driver. */
#pragma once
#include <stdlib.h>

#include "core/memory/memory.h"
#include "core/queue/queue.h"
#include "doubles/cuda/control.h"
#include "support/test.h"

static cuda_double driver;
static struct lt_device *gpu;

static inline bool take_first(struct lt_device *device, void *unused) {
  (void)unused;
  gpu = device;
  return false;
}

/* Sets `driver` and `gpu`, and returns 0 on success, as a group's set-up does. `devices` is a value
 * for CUDA_DOUBLE_DEVICES. */
static inline int open_gpu(const char *devices) {
  setenv("CUDA_DOUBLE_DEVICES", devices, 1);
  return !cuda_double_open(&driver) || lt_devices_visit(1u << LT_FAMILY_NVIDIA, take_first, NULL) ||
         lt_device_open(gpu);
}

static inline uint64_t counted(cuda_double_counter counter) {
  return driver.count(counter, CUDA_DOUBLE_ALL_DEVICES);
}
