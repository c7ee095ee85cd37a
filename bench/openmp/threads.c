/* Measures host threads that offload at the same time, each with its own data. The figure is the
 * elapsed time divided by the number of regions of all threads. */
#include "device.h"

enum { REGIONS = 16000, MOST_THREADS = 8, APART = 32 };

static void offload_together(long *counts, int threads, long each) {
#pragma omp parallel num_threads(threads)
  {
    long *count = &counts[(long)APART * omp_get_thread_num()];
    for (long i = 0; i < each; i++) {
#pragma omp target map(tofrom : count[0 : 1])
      ++*count;
    }
  }
}

static void measure(int threads, const char *name) {
  long counts[MOST_THREADS * APART] = {0}, each = scaled(REGIONS / threads);
  double s;
  MEASURE(s, 1, offload_together(counts, threads, each));
  for (long i = 0; i < threads; i++)
    require(counts[APART * i] == each * steps(1), name);
  report(name, s * 1e6 / (double)(each * threads), "us");
}

int main(void) {
  require_device();
  measure(1, "region_1_thread");
  measure(4, "region_4_threads");
  measure(MOST_THREADS, "region_8_threads");
}
