/* What flang's loops on the CPU device ask of the runtime. Programs have loops.c compiled into
 * them, so the two exported functions keep their meaning for good. */
#pragma once
#include <stdint.h>

/* Who shares a loop's iterations. */
enum { OMP_AMONG_TEAMS = 1, OMP_AMONG_THREADS = 2 };

struct omp_share {
  uint64_t first, end;
};
