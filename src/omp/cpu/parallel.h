/* Parallel regions and loops in flang's kernels on the CPU device. The entry points for those are
 * declared in omp/common/exports.h. */
#pragma once
#include "omp/libomp/libomp.h"

/* `ordered`. An image gets these in place of libomp's, which can order only the loops that libomp
 * schedules. In any other than flang's loops they call libomp's. The first blocks until it is the
 * caller's turn. */
void lt_omp_ordered(OMP_CALLER);
void lt_omp_end_ordered(OMP_CALLER);
