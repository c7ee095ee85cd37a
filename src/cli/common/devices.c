#include "cli/common/devices.h"

#include <stdio.h>
#include <string.h>

#include "cli/common/print.h"

#define ANY_FAMILY LT_FAMILY_UNKNOWN

/* The first whose sign is in the reason applies. Error codes are too coarse to go by: a missing
 * driver and a missing GPU are both "not found". */
static const struct {
  enum lt_family family;
  const char *sign, *remedy;
} remedies[] = {
    {ANY_FAMILY, "LIGHTER_DEVICES", "add the platform to LIGHTER_DEVICES, or unset that variable"},
    {ANY_FAMILY, "LIGHTER_CPU_DEVICES", "unset LIGHTER_CPU_DEVICES"},
    {LT_FAMILY_NVIDIA, "cannot load",
     "if there is an NVIDIA GPU, install its driver or add the folder of libcuda.so.1 to "
     "LD_LIBRARY_PATH; start a container with --gpus all (Docker) or --nv (Apptainer)"},
    {LT_FAMILY_NVIDIA, "STUB_LIBRARY", "take the toolkit's stubs folder out of LD_LIBRARY_PATH"},
    {LT_FAMILY_NVIDIA, " lacks ", "update the NVIDIA driver"},
    {LT_FAMILY_NVIDIA, "DRIVER_MISMATCH",
     "reboot, so that the kernel module has the same version as libcuda.so.1"},
    {LT_FAMILY_NVIDIA, "compute mode", "have an administrator run `nvidia-smi -c DEFAULT`"},
    {LT_FAMILY_NVIDIA, "",
     "check that `nvidia-smi` lists a healthy GPU, that CUDA_VISIBLE_DEVICES does not hide it, and "
     "that a batch job asked for one"},
    {LT_FAMILY_AMD, "cannot load",
     "if there is an AMD GPU, install ROCm's runtime (libhsa-runtime64.so.1), or set ROCM_PATH to "
     "where it is"},
    {LT_FAMILY_AMD, "there is no /dev/kfd",
     "if there is an AMD GPU, load the amdgpu kernel driver; start a container with "
     "--device /dev/kfd --device /dev/dri (Docker) or --rocm (Apptainer)"},
    {LT_FAMILY_AMD, "Permission denied",
     "have an administrator run `usermod -aG render,video $USER`, and log in again"},
    {LT_FAMILY_AMD, "does not know its processor", "update Lighter"},
    {LT_FAMILY_AMD, " lacks ", "update ROCm's runtime"},
    {LT_FAMILY_AMD, "",
     "check that `rocminfo` lists a GPU: it takes the amdgpu kernel driver, access to /dev/kfd and "
     "/dev/dri (the render group), and a ROCR_VISIBLE_DEVICES that does not hide it"},
};

static struct cli_trouble trouble_of(enum lt_family family, lt_status error) {
  if (!error)
    return (struct cli_trouble){0};
  for (size_t i = 0; i < LT_COUNT(remedies); i++)
    if ((remedies[i].family == ANY_FAMILY || remedies[i].family == family) &&
        strstr(error->text, remedies[i].sign))
      return (struct cli_trouble){error->text, remedies[i].remedy};
  return (struct cli_trouble){error->text, "set LIGHTER_LOG=info to see each step"};
}

struct cli_trouble cli_platform_trouble(struct lt_platform *platform) {
  return trouble_of(platform->vendor->family, lt_platform_why_empty(platform));
}

struct cli_trouble cli_device_trouble(const struct lt_device *device) {
  return trouble_of(device->vendor->family, device->defect);
}

void cli_trouble_print(const char *subject, const char *state, struct cli_trouble trouble) {
  putchar('\n');
  cli_print(CLI_HEADING, subject);
  fputs(": ", stdout);
  cli_print(CLI_BAD, state);
  fputs("\n  reason: ", stdout);
  cli_print(CLI_PLAIN, trouble.reason);
  printf("\n  remedy: %s\n", trouble.remedy);
}

void cli_trouble_add(struct lt_json *json, struct cli_trouble trouble) {
  lt_json_string(json, "reason", trouble.reason);
  lt_json_string(json, "remedy", trouble.remedy);
}

static bool add_device(struct lt_device *device, void *list) {
  struct cli_devices *devices = list;
  devices->all[devices->count++] = device;
  return true;
}

void cli_devices_list(struct cli_devices *out) {
  out->count = 0;
  lt_devices_visit(LT_ALL_FAMILIES, add_device, out);
}
