/* Implements the routines that set internal control variables (ICVs). A program that calls none of
 * them does not link this file, and its kernels then reserve no shared memory for the variables. */
#include <gpuintrin.h>

#define LT_DEFINES_ICV_SETTERS
const _Bool lt_program_sets_icvs = 1;

#include "device/openmp/team.h"

static void store_icvs(struct lt_icvs icvs) {
  if (lt_in_team_code())
    lt_team_icvs = icvs;
  else
    lt_thread_icvs[lt_thread_id()] = icvs;
  lt_set_state(lt_state() | (lt_in_team_code() ? LT_HAS_TEAM_ICVS : LT_HAS_THREAD_ICVS));
}

void omp_set_num_threads(int threads) {
  struct lt_icvs icvs = lt_icvs();
  icvs.threads = (uint16_t)LT_MIN(LT_MAX(threads, 1), UINT16_MAX);
  store_icvs(icvs);
}

void omp_set_schedule(uint32_t kind, int chunk) {
  struct lt_icvs icvs = lt_icvs();
  uint32_t schedule = kind & ~LT_MONOTONIC;
  if (schedule < LT_STATIC || schedule > LT_AUTO)
    return;
  icvs.schedule = (uint8_t)schedule;
  icvs.is_monotonic = (kind & LT_MONOTONIC) != 0;
  icvs.chunk = chunk > 0 && schedule != LT_AUTO ? chunk : schedule != LT_STATIC;
  store_icvs(icvs);
}

void omp_set_max_active_levels(int levels) {
  struct lt_icvs icvs = lt_icvs();
  icvs.forbids_parallel = levels < 0 ? icvs.forbids_parallel : levels == 0;
  store_icvs(icvs);
}

void omp_set_default_allocator(uintptr_t allocator) {
  struct lt_icvs icvs = lt_icvs();
  icvs.allocator = (uint8_t)allocator;
  store_icvs(icvs);
}
