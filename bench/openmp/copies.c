/* Measures `target update` of pageable memory, at sizes from 4 KiB to 1 GiB. */
#include "device.h"

static void upload(const double *cells, long n) {
#pragma omp target update to(cells[0 : n])
}

static void download(double *cells, long n) {
#pragma omp target update from(cells[0 : n])
}

static void copy_both_ways(double *cells, double *expected, long bytes, const char *label) {
  long n = scaled(bytes / 8), repeats = bytes < 8 << 20 ? (8 << 20) / bytes : 1;
  double s;
  fill_with_noise(cells, n, (unsigned)bytes);
  fill_with_noise(expected, n, (unsigned)bytes);
  MEASURE(s, repeats, upload(cells, n));
  report_for("upload", label, 8e-9 * (double)n / s, "GB/s");
  fill_with_noise(cells, n, 1);
  MEASURE(s, repeats, download(cells, n));
  report_for("download", label, 8e-9 * (double)n / s, "GB/s");
  for (long i = 0; i < n; i++)
    require(cells[i] == expected[i], label);
}

int main(void) {
  static const char *const labels[] = {"4KiB", "16KiB", "64KiB", "256KiB", "1MiB",
                                       "4MiB", "16MiB", "64MiB", "256MiB", "1GiB"};
  long n = scaled(1L << 27);
  double *cells = allocate(n, sizeof *cells), *expected = allocate(n, sizeof *expected);
  require_device();
#pragma omp target data map(alloc : cells[0 : n])
  for (size_t i = 0; i < sizeof labels / sizeof *labels; i++)
    copy_both_ways(cells, expected, 4096L << 2 * i, labels[i]);
  free(cells), free(expected);
}
