/* These hand-written kernels are the baseline for OpenMP's loops, and the image for ol/costs.c. */

extern "C" __global__ void empty() {}

extern "C" __global__ void increment(long *count) { ++*count; }

extern "C" __global__ void triad(double *a, const double *b, const double *c, long n) {
  long i = blockIdx.x * (long)blockDim.x + threadIdx.x;
  if (i < n)
    a[i] = b[i] + 3 * c[i];
}

/* Adds to *total. */
extern "C" __global__ void dot(const double *b, const double *c, long n, double *total) {
  __shared__ double of_warp[32];
  long threads = (long)gridDim.x * blockDim.x;
  double sum = 0;
  for (long i = blockIdx.x * (long)blockDim.x + threadIdx.x; i < n; i += threads)
    sum += b[i] * c[i];
  for (int distance = 16; distance; distance /= 2)
    sum += __shfl_down_sync(~0U, sum, distance);
  if (threadIdx.x % 32 == 0)
    of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (unsigned warp = 1; warp < blockDim.x / 32; warp++)
      sum += of_warp[warp];
    atomicAdd(total, sum);
  }
}
