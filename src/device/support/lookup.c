/* Turns the host's address of an `indirect` function, or of a slot in a virtual table, into the
 * device's. Any other address stays as it is. The host's runtime writes the table, sorted. */
#include "device/protocol.h"

#if defined(__NVPTX__) || defined(__AMDGPU__)
extern /* the device runtime has it */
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

/* The other way round. */
void *__lighter_host_address(void *address) {
  const struct pair *pairs = __omp_rtl_device_environment.indirect_table;
  for (uint64_t i = 0; i < __omp_rtl_device_environment.indirect_count; i++)
    if (pairs[i].device == address)
      return pairs[i].host;
  return address;
}
