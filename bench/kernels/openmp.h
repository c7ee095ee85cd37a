/* The loops that the kernels are compared with. */
#pragma once
#include <stddef.h>

/* This is also the layout of the kernels' arguments. */
struct problem {
  const float *in;
  float *out;
  size_t n; /* the length of a vector, or the side of a square */
  float a;
};

/* Each takes a struct problem. */
void saxpy_with_openmp(const void *problem);
void stencil_with_openmp(const void *problem);
