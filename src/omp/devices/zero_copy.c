/* Maps in place on APUs, and on any GPU that can reach the host's memory if OMPX_APU_MAPS
 * is set. */
#include "omp/devices/zero_copy.h"

#include "base/settings.h"
#include "omp/common/device.h"

/* All have to be, so that a program means the same on whichever GPU it is given. */
static bool all_gpus_are_apus(void) {
  for (unsigned i = 0; i < lt_omp_device_count(); i++) {
    const struct lt_device *core = lt_omp_device_at(i)->core;
    if (!lt_device_is_cpu(core) && !(core->info.is_integrated && core->info.reaches_host_memory))
      return false;
  }
  return true;
}

static void warn_of_atomics(const struct omp_device *device) {
  if (!device->core->info.has_host_float_atomics)
    lt_log(LT_LOG_WARN,
           "with OMPX_APU_MAPS, %s (%s) can lose `omp atomic` updates of mapped data, unless the "
           "program was built by `lighter cc` or with -fatomic-fine-grained-memory "
           "-fatomic-remote-memory",
           device->core->label, device->type.text);
}

void lt_omp_choose_zero_copy(void) {
  bool is_asked = lt_settings()->omp_apu_maps;
  for (unsigned i = 0; i < lt_omp_device_count(); i++) {
    struct omp_device *device = lt_omp_device_at(i);
    const struct lt_device *core = device->core;
    if (device->has_chosen_zero_copy || !core->vendor->can_map_in_place)
      continue;
    device->has_chosen_zero_copy = true;
    if (is_asked && !core->info.reaches_host_memory) {
      lt_log(LT_LOG_WARN, "ignoring OMPX_APU_MAPS on %s (%s): it needs xnack on (HSA_XNACK=1)",
             core->label, device->type.text);
    } else if (is_asked || all_gpus_are_apus()) {
      device->map.maps_in_place = true;
      warn_of_atomics(device);
      lt_log(LT_LOG_INFO, "%s maps without copying, since %s", core->label,
             is_asked ? "OMPX_APU_MAPS is set" : "every GPU is an APU with xnack on");
    }
  }
}
