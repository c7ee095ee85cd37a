/* Kernels that nvcc builds, the first of which runs workload.h. */
#include "workload.h"

extern "C" __global__ void run_workload(uint64_t *out) {
  uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = workload(i);
}

// Large arguments send sin down libdevice's long path.
extern "C" __global__ void run_math(double *out) {
  double x = threadIdx.x + 0.5, *row = out + 8 * threadIdx.x;
  row[0] = sqrt(x), row[1] = exp(x), row[2] = sin(x * 1e12), row[3] = pow(x, 1.5);
  row[4] = log(x), row[5] = expf((float)x), row[6] = sinf((float)x * 65536), row[7] = atan(x);
}
