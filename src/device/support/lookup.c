/* Translates the host address of an `indirect` function, or of a slot in a virtual table, into the
 * device address. Any other address is returned unchanged. The host's runtime writes the table,
 * sorted by host address. */
#include "device/protocol.h"

#if defined(__NVPTX__) || defined(__AMDGPU__)
extern /* the device runtime defines it */
#endif
    __attribute__((
        visibility("protected"))) struct tgt_device_environment __omp_rtl_device_environment;

struct pair {
  void *host, *device;
};

void *__llvm_omp_indirect_call_lookup(void *address) {
  const struct pair *pairs = __omp_rtl_device_environment.indirect_table;
  for (uint64_t low = 0, high = __omp_rtl_device_environment.indirect_count; low < high;) {
    uint64_t middle = (low + high) / 2;
    if (pairs[middle].host == address)
      return pairs[middle].device;
    if ((uintptr_t)pairs[middle].host < (uintptr_t)address)
      low = middle + 1;
    else
      high = middle;
  }
  return address;
}

/* The inverse: translates a device address into the host address. */
void *__lighter_host_address(void *address) {
  const struct pair *pairs = __omp_rtl_device_environment.indirect_table;
  for (uint64_t i = 0; i < __omp_rtl_device_environment.indirect_count; i++)
    if (pairs[i].device == address)
      return pairs[i].host;
  return address;
}
