/* Prints where omp_target_alloc puts memory under unified_shared_memory, after the host and every
 * GPU have used it. */
#include <omp.h>
#include <stdio.h>

#include "doubles/kfd/control.h"

#pragma omp requires unified_shared_memory

enum { BYTES = 32 << 20 };

int main(void) {
  kfd_double simulator;
  int host = omp_get_initial_device(), value = 10;
  if (!kfd_double_open(&simulator))
    return 1;
  uint64_t before = simulator.count(KFD_DOUBLE_LIVE_DEVICE_BYTES, 0);
  int *memory = omp_target_alloc(BYTES, 0);
  bool is_on_gpu = simulator.count(KFD_DOUBLE_LIVE_DEVICE_BYTES, 0) >= before + BYTES;
  if (omp_target_memcpy(memory, &value, sizeof value, 0, 0, 0, host))
    return 1;
  ++*memory;
  for (int device = 0; device < host; device++) {
#pragma omp target device(device)
    *memory += omp_is_initial_device() ? 0 : 100;
  }
  if (omp_target_memcpy(&value, memory, sizeof value, 0, 0, host, host))
    return 1;
  printf("%d in the %s's memory\n", value, is_on_gpu ? "GPU" : "host");
  omp_target_free(memory, 0);
  return 0;
}
