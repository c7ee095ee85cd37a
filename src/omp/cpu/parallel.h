/* Parallel regions and loops in flang's kernels on the CPU device. Their entry points are in
 * exports.h. */
#pragma once
#include "omp/libomp/libomp.h"

/* An image gets these in place of libomp's, which can order only the loops that it deals out. In
 * any but flang's loops they pass the call on. The first blocks until it is the caller's turn. */
void lt_omp_ordered(OMP_CALLER);
void lt_omp_end_ordered(OMP_CALLER);
