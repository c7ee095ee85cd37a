/* The static schedules of clang's loops on the CPU device. An image gets these in place of libomp's
 * __kmpc_for_static_init, which knows nothing of a league's teams. */
#pragma once
#include "omp/libomp/libomp.h"

#define OMP_DECLARE_STATIC_INIT(suffix, type, step) \
  void lt_omp_for_static_init_##suffix(OMP_STATIC_LOOP(type, step));
OMP_LOOP_TYPES(OMP_DECLARE_STATIC_INIT)
