/* Keeps the numbered devices in an array that only grows, so that readers need no lock. */
#include "omp/common/device.h"

#include <stdlib.h>

#include "base/settings.h"

static struct omp_device *devices[LT_MAX_DEVICES];
static atomic_uint device_count;

unsigned lt_omp_device_count(void) { return atomic_load(&device_count); }
struct omp_device *lt_omp_device_at(unsigned number) { return devices[number]; }

lt_status lt_omp_device_add(struct lt_device *core, void (*await_close)(void)) {
  unsigned count = device_count;
  for (unsigned i = 0; i < count; i++)
    if (devices[i]->core == core)
      return NULL;
  if (count == LT_MAX_DEVICES)
    return NULL;
  struct omp_device *device = calloc(1, sizeof *device);
  if (!device)
    return &lt_no_host_memory;
  device->core = device->map.core = core;
  device->map.always_attaches = lt_settings()->omp_always_attach;
  device->map.await_close = await_close;
  device->number = count;
  device->type = lt_target_name(&core->info.target);
  device->fork_generation = lt_fork_generation();
  lt_map_table_init(&device->map.table);
  devices[count] = device;
  atomic_store(&device_count, count + 1);
  return NULL;
}
