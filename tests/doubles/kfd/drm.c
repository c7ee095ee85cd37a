/* Implements the few functions of libdrm that ROCr calls. A device's handle points to its GPU. */
#include "tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* The first fields of libdrm's struct amdgpu_gpu_info. */
struct gpu_info {
  uint32_t asic_id, chip_revision, external_revision, family;
  uint64_t flags, engine_clock, memory_clock;
  uint32_t unused[8], counter_kilohertz;
};

EXPORT int drmOpenRender(int minor) {
  char path[32];
  snprintf(path, sizeof path, "/dev/dri/renderD%d", minor);
  int file = open(path, O_RDWR | O_CLOEXEC);
  return file < 0 ? -errno : file;
}

EXPORT int drmClose(int file) { return close(file); }

EXPORT int amdgpu_device_initialize(int file, uint32_t *major, uint32_t *minor,
                                    const struct gpu **device) {
  const struct entry *entry = tree_entry_of(file);
  if (!entry || !entry->gpu)
    return -EBADF;
  *major = 3;
  *minor = 57;
  *device = entry->gpu;
  return 0;
}

EXPORT int amdgpu_device_deinitialize(const struct gpu *device) { return device ? 0 : -EINVAL; }

/* ROCr closes its own descriptor, and keeps this one. */
EXPORT int amdgpu_device_get_fd(const struct gpu *device) {
  return drmOpenRender(FIRST_RENDER_MINOR + device->index);
}

EXPORT const char *amdgpu_get_marketing_name(const struct gpu *device) {
  return device->apu ? "Simulated AMD APU" : "Simulated AMD GPU";
}

EXPORT int amdgpu_query_gpu_info(const struct gpu *device, struct gpu_info *out) {
  enum { FAMILY_VEGA = 141, FAMILY_NAVI = 143, FUSED_WITH_CPU = 1 };
  *out = (struct gpu_info){.family = device->target < 100000 ? FAMILY_VEGA : FAMILY_NAVI,
                           .flags = device->apu ? FUSED_WITH_CPU : 0,
                           .counter_kilohertz = GPU_CLOCK_HZ / 1000};
  return 0;
}
