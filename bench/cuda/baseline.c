/* Does the work of openmp/costs.c and ol/costs.c on the bare CUDA driver, as their baseline.
 * Usage: baseline CUBIN MIB-PER-LARGE-ARRAY */
#include <string.h>

#include "../image.h"
#include "driver.h"

static cu_stream stream;
static cu_module module;
static int multiprocessors;

static cu_function find(const char *name) {
  cu_function kernel;
  CALL(cuModuleGetFunction, &kernel, module, name);
  return kernel;
}

static void launch(cu_function kernel, long groups, unsigned threads, void **arguments) {
  CALL(cuLaunchKernel, kernel, (unsigned)groups, 1, 1, threads, 1, 1, 0, stream, arguments, NULL);
}

static void finish(void) { CALL(cuStreamSynchronize, stream); }

static void launch_and_sync(cu_function kernel, long launches) {
  for (long i = 0; i < launches; i++)
    launch(kernel, 1, 1, NULL);
  finish();
}

static cu_address on_gpu(size_t size) {
  cu_address address;
  CALL(cuMemAlloc, &address, size);
  return address;
}

static void *pinned(size_t size) {
  void *memory;
  CALL(cuMemHostAlloc, &memory, size, 0);
  return memset(memory, 0, size);
}

static void upload(cu_address to, const void *from, size_t size) {
  CALL(cuMemcpyHtoDAsync, to, from, size, stream);
}

static void download_and_sync(void *to, cu_address from, size_t size) {
  CALL(cuMemcpyDtoHAsync, to, from, size, stream);
  finish();
}

static void start_up(const void *image) {
  double start = now();
  cu_device device = open_gpu();
  CALL(cuModuleLoadDataEx, &module, image, 0, NULL, NULL);
  CALL(cuStreamCreate, &stream, LT_CU_STREAM_NON_BLOCKING);
  launch_and_sync(find("empty"), 1);
  report("first_kernel", (now() - start) * 1e3, "ms");
  CALL(cuDeviceGetAttribute, &multiprocessors, LT_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
}

static void scalar_round_trip(cu_function increment, cu_address cell, long *count) {
  upload(cell, count, sizeof *count);
  launch(increment, 1, 1, (void *[]){&cell});
  download_and_sync(count, cell, sizeof *count);
}

static void latencies(void) {
  double s;
  cu_function empty = find("empty"), increment = find("increment");
  long *count = pinned(sizeof *count), burst = scaled(1000);
  cu_address cell = on_gpu(sizeof *count);
  MEASURE(s, 1000, launch_and_sync(empty, 1));
  report("launch_and_sync", s * 1e6, "us");
  MEASURE(s, 1, launch_and_sync(empty, burst));
  report("launch_in_burst", s * 1e6 / (double)burst, "us");
  MEASURE(s, 1000, scalar_round_trip(increment, cell, count));
  require(*count == steps(1000), "increment");
  report("scalar_region", s * 1e6, "us");
  MEASURE(s, 20, CALL(cuMemFree, on_gpu(scaled(64 << 20))));
  report("alloc_free_64MiB", s * 1e6, "us");
}

/* Returns the time of the dot product of `cells` with a copy of it. With `reads_back`, the time
 * includes downloading each result. */
static double time_dot(cu_address cells, const double *on_host, long n, bool reads_back) {
  cu_function dot = find("dot");
  double s, expected = 0, *sum = pinned(sizeof *sum);
  cu_address total = on_gpu(sizeof *sum), copy = on_gpu(8 * n);
  long groups = (n + 1023) / 1024, most = 8L * multiprocessors, repeats = reads_back ? 100 : 5;
  void *arguments[] = {&cells, &copy, &n, &total};
  upload(total, sum, sizeof *sum);
  upload(copy, on_host, 8 * n);
  MEASURE(s, repeats,
          (launch(dot, groups < most ? groups : most, 1024, arguments),
           reads_back ? download_and_sync(sum, total, sizeof *sum) : finish()));
  download_and_sync(sum, total, sizeof *sum);
  for (long i = 0; i < n; i++)
    expected += on_host[i] * on_host[i];
  require(*sum == expected * (double)steps(repeats), "dot");
  CALL(cuMemFree, copy);
  return s;
}

/* Copies from pinned memory, to measure the most that the link to the GPU can carry. */
static void bandwidths(long n) {
  size_t size = 8 * n;
  double s, gb = 1e-9 * (double)size, *sent = pinned(size), *back = pinned(size);
  cu_address a = on_gpu(size), b = on_gpu(size), c = on_gpu(size);
  cu_function triad = find("triad");
  fill_with_noise(sent, n, 1);
  upload(c, sent, size);
  MEASURE(s, 2, (upload(b, sent, size), finish()));
  report("upload", gb / s, "GB/s");
  MEASURE(s, 5, (launch(triad, (n + 255) / 256, 256, (void *[]){&a, &b, &c, &n}), finish()));
  report("triad", 3 * gb / s, "GB/s");
  MEASURE(s, 2, download_and_sync(back, a, size));
  report("download", gb / s, "GB/s");
  for (long i = 0; i < n; i++)
    require(back[i] == 4 * sent[i], "triad");
  report("dot", 2 * gb / time_dot(b, sent, n, false), "GB/s");
  report("dot_100k", 1e6 * time_dot(b, sent, n < 100000 ? n : 100000, true), "us");
}

int main(int argc, char **argv) {
  size_t size;
  require(argc == 3, "usage: baseline CUBIN MIB-PER-LARGE-ARRAY");
  start_up(read_image(argv[1], &size));
  latencies();
  bandwidths(array_length(argv[2]));
}
