/* The smallest useful kernel. main.c launches it. */
#include <lighter/kernel.h>

/* y = a x + y. The bound (n) keeps the last group's spare items from running. */
LK_BOUNDED_KERNEL(saxpy, (n), float a, const float *x, float *y, size_t n) {
  size_t i = lk_global_id(LK_X);
  y[i] += a * x[i];
}
