/* C's <complex.h> for OpenMP on GPUs, where neither clang nor the vendors supply its functions. */
#include_next <complex.h>

#if defined(_OPENMP) && !defined(__cplusplus) && (defined(__NVPTX__) || defined(__AMDGPU__)) && \
    !defined(__LIGHTER_COMPLEX_H)
#define __LIGHTER_COMPLEX_H
#include <math.h>

#pragma omp begin declare variant match(device = {kind(gpu)})
#define __REAL double
#define __NAME(name) name
#include "lighter_complex.inc"
#define __REAL float
#define __NAME(name) name##f
#include "lighter_complex.inc"
#pragma omp end declare variant
#endif
