/* The loops of openmp.c, written with lighter/kernel.h. Each is there twice: as a bounded kernel,
 * and with an `if` for the bounds. */
#include <lighter/kernel.h>

#include "blur.h"

LK_KERNEL(nothing, void) {}

LK_BOUNDED_KERNEL(saxpy, (n), const float *x, float *y, size_t n, float a) {
  size_t i = lk_global_id(LK_X);
  y[i] += a * x[i];
}

LK_KERNEL(saxpy_with_if, const float *x, float *y, size_t n, float a) {
  size_t i = lk_global_id(LK_X);
  if (i < n)
    y[i] += a * x[i];
}

LK_BOUNDED_KERNEL(stencil, (n, n), const float *in, float *out, size_t n) {
  size_t x = lk_global_id(LK_X), y = lk_global_id(LK_Y);
  out[y * n + x] = blurred(in, n + 2, x, y);
}

LK_KERNEL(stencil_with_if, const float *in, float *out, size_t n) {
  size_t x = lk_global_id(LK_X), y = lk_global_id(LK_Y);
  if (x < n && y < n)
    out[y * n + x] = blurred(in, n + 2, x, y);
}
