/* The routines that set control variables. A program that calls none does not get this file, and
 * its kernels keep no room for the variables. */
#include <gpuintrin.h>

#define LT_DEFINES_SETTINGS
const _Bool lt_program_has_settings = 1;

#include "device/openmp/team.h"

static void change(struct lt_settings settings) {
  if (lt_is_sequential())
    lt_team_settings = settings;
  else
    lt_own_settings[lt_thread()] = settings;
  lt_set_state(lt_state() | (lt_is_sequential() ? LT_HAS_TEAM_SETTINGS : LT_HAS_OWN_SETTINGS));
}

void omp_set_num_threads(int threads) {
  struct lt_settings settings = lt_settings();
  settings.threads = (uint16_t)LT_MIN(LT_MAX(threads, 1), UINT16_MAX);
  change(settings);
}

void omp_set_schedule(uint32_t kind, int chunk) {
  struct lt_settings settings = lt_settings();
  uint32_t schedule = kind & ~LT_MONOTONIC;
  if (schedule < LT_STATIC || schedule > LT_AUTO)
    return;
  settings.schedule = (uint8_t)schedule;
  settings.is_monotonic = (kind & LT_MONOTONIC) != 0;
  settings.chunk = chunk > 0 && schedule != LT_AUTO ? chunk : schedule != LT_STATIC;
  change(settings);
}

void omp_set_max_active_levels(int levels) {
  struct lt_settings settings = lt_settings();
  settings.forbids_parallel = levels < 0 ? settings.forbids_parallel : levels == 0;
  change(settings);
}

void omp_set_default_allocator(uintptr_t allocator) {
  struct lt_settings settings = lt_settings();
  settings.allocator = (uint8_t)allocator;
  change(settings);
}
