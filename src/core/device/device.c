/* Describes, opens and queries a device through its backend. Opening runs under an lt_once, and
 * also sets up the device's memory pools. */
#include "core/device/device.h"

#include <stdio.h>

#include "base/log.h"
#include "base/process/loader.h"
#include "core/device/exit.h"

void lt_device_init(struct lt_device *device, struct lt_platform *platform, unsigned index,
                    bool wanted) {
  device->platform = platform;
  device->vendor = platform->vendor;
  device->backend = platform->backend;
  device->index = index;
  snprintf(device->label, sizeof device->label, "%s:%u", device->backend->name,
           platform->numbering.first + index);
  if (!wanted)
    return;
  lt_status error = device->backend->describe(index, &device->info);
  device->defect = lt_error_keep(lt_device_wrap_error(device, error));
  if (error)
    lt_log(LT_LOG_INFO, "passing over %s", device->defect->text);
}

static lt_status open_device(void *argument) {
  struct lt_device *device = argument;
  if (!lt_device_is_cpu(device))
    lt_loader_will_use(); /* a driver may open more libraries */
  lt_status error = device->backend->open(device->index, &device->context);
  if (!error)
    lt_exit_postpone_driver(device->backend); /* on failure, the call after its start still holds */
  if (error)
    return lt_error_wrap(error, "cannot open %s (%s)", device->label, device->info.name);
  for (int kind = 0; kind < LT_MEMORY_KINDS; kind++)
    lt_pool_init(&device->pools[kind], device, (enum lt_memory_kind)kind);
  lt_log(LT_LOG_INFO, "opened %s (%s, %s)", device->label, device->info.name,
         lt_target_name(&device->info.target).text);
  return NULL;
}

lt_status lt_device_open(struct lt_device *device) {
  return lt_once(&device->opened, open_device, device);
}

lt_status lt_device_query(struct lt_device *device, enum lt_query what, uint64_t *value) {
  bool needs_context = what == LT_QUERY_FREE_MEMORY || what == LT_QUERY_NATIVE_CONTEXT;
  if (needs_context)
    LT_TRY(lt_device_open(device));
  void *context = needs_context ? device->context : NULL;
  return lt_device_wrap_error(device, device->backend->query(device->index, context, what, value));
}

lt_status lt_device_set_limit(struct lt_device *device, enum lt_limit limit, size_t size) {
  LT_TRY(lt_device_open(device));
  if (!device->backend->set_limit)
    return NULL;
  return lt_device_wrap_error(device, device->backend->set_limit(device->context, limit, size));
}
