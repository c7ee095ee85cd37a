/* Waits for the work of HIP, if the application has loaded it. HSA has no call that waits for a
 * whole GPU, and nearly all other work on an AMD GPU comes through HIP. */
#include "backends/hsa/internal.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static int copy_path_of_hip(struct dl_phdr_info *loaded, size_t size, void *path) {
  (void)size;
  return strstr(loaded->dlpi_name, "libamdhip64")
             ? snprintf(path, PATH_MAX, "%s", loaded->dlpi_name)
             : 0;
}

static void synchronise(void *hip, const char *bus_id) {
  int (*find)(int *, const char *) =
      (int (*)(int *, const char *))dlsym(hip, "hipDeviceGetByPCIBusId");
  int (*get)(int *) = (int (*)(int *))dlsym(hip, "hipGetDevice");
  int (*set)(int) = (int (*)(int))dlsym(hip, "hipSetDevice");
  int (*wait)(void) = (int (*)(void))dlsym(hip, "hipDeviceSynchronize");
  /* HIP may number the GPUs differently. If it cannot name this one, the thread's own is the most
   * likely. */
  int own, current;
  bool switches = find && get && set && !find(&own, bus_id) && !get(&current) && own != current;
  if (switches)
    set(own);
  if (wait)
    wait();
  if (switches)
    set(current);
}

void *lt_hsa_wait_for_hip(void *context) {
  struct lt_hsa_gpu *gpu = context;
  char path[PATH_MAX], bus_id[32];
  if (lt_hsa_failure(gpu) || !dl_iterate_phdr(copy_path_of_hip, path))
    return NULL;
  void *hip = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (!hip)
    return NULL;
  uint32_t domain = 0, location = 0;
  lt_hsa.agent_get_info(gpu->agent, LT_HSA_AMD_AGENT_INFO_DOMAIN, &domain);
  lt_hsa.agent_get_info(gpu->agent, LT_HSA_AMD_AGENT_INFO_BDFID, &location);
  snprintf(bus_id, sizeof bus_id, "%04x:%02x:%02x.%x", domain, location >> 8 & 0xff,
           location >> 3 & 0x1f, location & 7);
  synchronise(hip, bus_id);
  dlclose(hip);
  return NULL;
}
