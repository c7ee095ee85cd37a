/* The kernel that runs workload.h, as clang builds it for the GPU. */
#include "workload.h"

#include <gpuintrin.h>

__gpu_kernel void run_workload(uint64_t *out) {
  uint32_t i = __gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x();
  out[i] = workload(i);
}
