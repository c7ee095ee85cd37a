/* These hand-written kernels for AMD are the baseline for OpenMP's loops, and the image for
 * ol/costs.c. The loops assume groups of THREADS, so none needs a runtime's hidden arguments. */
#include <gpuintrin.h>

enum { THREADS = 256 };

static long first_cell(void) { return (long)__gpu_block_id(0) * THREADS + __gpu_thread_id(0); }

__gpu_kernel void empty(void) {}

__gpu_kernel void increment(long *count) { ++*count; }

__gpu_kernel void triad(double *a, const double *b, const double *c, long n) {
  long i = first_cell();
  if (i < n)
    a[i] = b[i] + 3 * c[i];
}

/* Adds to *total. */
__gpu_kernel void dot(const double *b, const double *c, long n, double *total, long groups) {
  static __gpu_local double sums[THREADS] __attribute__((loader_uninitialized));
  unsigned thread = __gpu_thread_id(0);
  double sum = 0;
  for (long i = first_cell(); i < n; i += groups * THREADS)
    sum += b[i] * c[i];
  sums[thread] = sum;
  for (unsigned distance = THREADS / 2; distance; distance /= 2) {
    __gpu_sync_threads();
    if (thread < distance)
      sums[thread] += sums[thread + distance];
  }
  if (thread == 0)
    __scoped_atomic_fetch_add(total, sums[0], __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}
