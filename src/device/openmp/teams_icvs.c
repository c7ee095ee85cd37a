/* Implements the routines for the two internal control variables that belong to the whole device.
 * They are in host memory, since they limit the shape of later launches. */
#include <gpuintrin.h>

#include "device/openmp/team.h"

/* The host fills this in. It stays null under a library that does not know it. */
LT_EXPORT struct lt_gpu_teams_icvs *__lighter_teams_icvs;

static struct lt_gpu_teams_icvs *icvs(void) {
  static struct lt_gpu_teams_icvs on_device;
  return __lighter_teams_icvs ? __lighter_teams_icvs : &on_device;
}

static void set(int32_t *variable, int value) {
  if (value > 0)
    LT_ATOMIC(SYSTEM, store_n, variable, value);
}

void omp_set_num_teams(int teams) { set(&icvs()->num_teams, teams); }
void omp_set_teams_thread_limit(int threads) { set(&icvs()->thread_limit, threads); }
int omp_get_max_teams(void) { return LT_ATOMIC(SYSTEM, load_n, &icvs()->num_teams); }
int omp_get_teams_thread_limit(void) { return LT_ATOMIC(SYSTEM, load_n, &icvs()->thread_limit); }
