/* Does the work of openmp/costs.c and ol/costs.c on AMD's bare HSA runtime, as their baseline.
 * Usage: baseline CODE-OBJECT MIB-PER-LARGE-ARRAY */
#include "../image.h"
#include "driver.h"

enum { THREADS = 256 }; /* as in kernels.c */

static void upload(void *to, const void *from, size_t size) {
  copy_and_sync(to, &gpu, from, &host, size);
}

static void download(void *to, const void *from, size_t size) {
  copy_and_sync(to, &host, from, &gpu, size);
}

static void latencies(union lt_hsa_packet empty) {
  double s;
  long *count = pinned(sizeof *count), *cell = on_gpu(sizeof *cell), burst = scaled(1000);
  union lt_hsa_packet increment = prepare("increment.kd", 1, 1, (uint64_t[]){(uintptr_t)cell}, 1);
  MEASURE(s, 1000, launch_and_sync(empty, 1));
  report("launch_and_sync", s * 1e6, "us");
  MEASURE(s, 1, launch_and_sync(empty, burst));
  report("launch_in_burst", s * 1e6 / (double)burst, "us");
  MEASURE(s, 1000,
          (upload(cell, count, 8), launch_and_sync(increment, 1), download(count, cell, 8)));
  require(*count == steps(1000), "increment");
  report("scalar_region", s * 1e6, "us");
  MEASURE(s, 20, CALL(amd_memory_pool_free, on_gpu(scaled(64 << 20))));
  report("alloc_free_64MiB", s * 1e6, "us");
}

/* Returns the time of the dot product of `b` and `c`, which are copies of `on_host`. With
 * `reads_back`, the time includes downloading each result. */
static double time_dot(const double *b, const double *c, const double *on_host, long n,
                       bool reads_back) {
  uint32_t units;
  CALL(agent_get_info, gpu.agent, LT_HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, &units);
  double s, expected = 0, *sum = pinned(sizeof *sum), *total = on_gpu(sizeof *total);
  long needed = (n + THREADS - 1) / THREADS, most = 8L * units, repeats = reads_back ? 100 : 5;
  long groups = needed < most ? needed : most;
  uint64_t arguments[] = {(uintptr_t)b, (uintptr_t)c, n, (uintptr_t)total, groups};
  union lt_hsa_packet dot = prepare("dot.kd", groups, THREADS, arguments, 5);
  upload(total, sum, sizeof *sum);
  MEASURE(s, repeats, (launch_and_sync(dot, 1), reads_back ? download(sum, total, 8) : (void)0));
  download(sum, total, sizeof *sum);
  for (long i = 0; i < n; i++)
    expected += on_host[i] * on_host[i];
  require(*sum == expected * (double)steps(repeats), "dot");
  return s;
}

/* Copies from pinned memory, to measure the most that the link to the GPU can carry. */
static void bandwidths(long n) {
  size_t size = 8 * n;
  double s, gb = 1e-9 * (double)size, *sent = pinned(size), *back = pinned(size);
  double *a = on_gpu(size), *b = on_gpu(size), *c = on_gpu(size);
  uint64_t arguments[] = {(uintptr_t)a, (uintptr_t)b, (uintptr_t)c, n};
  union lt_hsa_packet triad =
      prepare("triad.kd", (n + THREADS - 1) / THREADS, THREADS, arguments, 4);
  fill_with_noise(sent, n, 1);
  upload(c, sent, size);
  MEASURE(s, 2, upload(b, sent, size));
  report("upload", gb / s, "GB/s");
  MEASURE(s, 5, launch_and_sync(triad, 1));
  report("triad", 3 * gb / s, "GB/s");
  MEASURE(s, 2, download(back, a, size));
  report("download", gb / s, "GB/s");
  for (long i = 0; i < n; i++)
    require(back[i] == 4 * sent[i], "triad");
  report("dot", 2 * gb / time_dot(b, c, sent, n, false), "GB/s");
  report("dot_100k", 1e6 * time_dot(b, c, sent, n < 100000 ? n : 100000, true), "us");
}

int main(int argc, char **argv) {
  size_t size;
  require(argc == 3, "usage: baseline CODE-OBJECT MIB-PER-LARGE-ARRAY");
  const void *image = read_image(argv[1], &size);
  double start = now();
  open_gpu(image, size);
  union lt_hsa_packet empty = prepare("empty.kd", 1, 1, NULL, 0);
  launch_and_sync(empty, 1);
  report("first_kernel", (now() - start) * 1e3, "ms");
  latencies(empty);
  bandwidths(array_length(argv[2]));
}
