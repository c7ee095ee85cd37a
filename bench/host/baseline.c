/* Does the work of openmp/costs.c with memcpy and `omp parallel for`, as the CPU device's baseline.
 * Usage: baseline MIB-PER-LARGE-ARRAY */
#include <string.h>

#include "../timing.h"

/* Calling through a volatile pointer keeps the compiler from removing a repeated copy. */
static void *(*volatile copy)(void *, const void *, size_t) = memcpy;

static void triad(double *a, const double *b, const double *c, long n) {
#pragma omp parallel for firstprivate(a, b, c)
  for (long i = 0; i < n; i++)
    a[i] = b[i] + 3 * c[i];
}

static double dot(const double *b, const double *c, long n) {
  double sum = 0;
#pragma omp parallel for firstprivate(b, c) reduction(+ : sum)
  for (long i = 0; i < n; i++)
    sum += b[i] * c[i];
  return sum;
}

static double time_dot(const double *b, const double *c, long n, long repeats) {
  double s, sum = 0, expected = 0;
  MEASURE(s, repeats, sum = dot(b, c, n));
  for (long i = 0; i < n; i++)
    expected += b[i] * c[i];
  require(sum == expected, "dot");
  return s;
}

int main(int argc, char **argv) {
  require(argc == 2, "usage: baseline MIB-PER-LARGE-ARRAY");
  long n = array_length(argv[1]);
  double s, gb = 8e-9 * (double)n;
  double *a = allocate(n, sizeof *a), *b = allocate(n, sizeof *b), *c = allocate(n, sizeof *c);
  fill_with_noise(a, n, 2);
  fill_with_noise(c, n, 3);
  MEASURE(s, 2, copy(b, a, 8 * n));
  report("upload", gb / s, "GB/s");
  report("download", gb / s, "GB/s");
  MEASURE(s, 5, triad(a, b, c, n));
  for (long i = 0; i < n; i++)
    require(a[i] == b[i] + 3 * c[i], "triad");
  report("triad", 3 * gb / s, "GB/s");
  report("dot", 2 * gb / time_dot(b, c, n, 5), "GB/s");
  report("dot_100k", 1e6 * time_dot(b, c, n < 100000 ? n : 100000, 100), "us");
  free(a), free(b), free(c);
}
