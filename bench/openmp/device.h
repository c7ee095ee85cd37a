/* Lets an OpenMP benchmark check that its regions do not fall back to the host. */
#pragma once
#include <omp.h>

#include "../timing.h"

static inline void require_device(void) {
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  require(!on_host, "the region ran on the host");
}
