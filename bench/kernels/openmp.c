/* The host loops that the kernels of loops.c are compared with. */
#include "openmp.h"

#include "blur.h"

void saxpy_with_openmp(const void *problem) {
  const struct problem *given = problem;
  const float *x = given->in;
  float *y = given->out, a = given->a;
  size_t n = given->n;
#pragma omp parallel for firstprivate(x, y, a, n)
  for (size_t i = 0; i < n; i++)
    y[i] += a * x[i];
}

void stencil_with_openmp(const void *problem) {
  const struct problem *given = problem;
  const float *in = given->in;
  float *out = given->out;
  size_t n = given->n;
#pragma omp parallel for firstprivate(in, out, n)
  for (size_t y = 0; y < n; y++)
    for (size_t x = 0; x < n; x++)
      out[y * n + x] = blurred(in, n + 2, x, y);
}
