/* The stencil's arithmetic, which loops.c and openmp.c both inline. */
#pragma once
#include <stddef.h>

/* The mean of the 3 by 3 cells whose top left one is (x, y), in a picture `pitch` cells wide. */
static inline float blurred(const float *in, size_t pitch, size_t x, size_t y) {
  const float *top = in + y * pitch + x, *middle = top + pitch, *bottom = middle + pitch;
  return (top[0] + top[1] + top[2] + middle[0] + middle[1] + middle[2] + bottom[0] + bottom[1] +
          bottom[2]) *
         (1.0f / 9);
}
