/* The static schedules of clang's loops on the CPU device. An image gets these in place of libomp's
 * __kmpc_for_static_init, which knows nothing of a league's teams. */
#pragma once
#include "omp/libomp/libomp.h"

/* Whether libomp reports or checks constructs. It then has to see the start and end of each. */
bool lt_omp_libomp_follows_loops(void);

#define OMP_DECLARE_STATIC_INIT(suffix, type, step) \
  void lt_omp_for_static_init_##suffix(OMP_STATIC_LOOP(type, step));
OMP_LOOP_TYPES(OMP_DECLARE_STATIC_INIT)
