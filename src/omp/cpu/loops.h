/* What flang's loops on the CPU device ask of the runtime. Users' programs have omp/llvm/loops.c
 * compiled into them, so the meaning of __lighter_loop_begin and __lighter_loop_end must never
 * change. */
#pragma once
#include <stdint.h>

/* Who shares a loop's iterations. */
enum { OMP_AMONG_TEAMS = 1, OMP_AMONG_THREADS = 2 };

/* The iterations from `first` up to, but not including, `end`. */
struct omp_share {
  uint64_t first, end;
};
