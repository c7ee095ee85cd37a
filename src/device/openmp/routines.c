/* Implements the omp_* routines that query the calling thread's position and settings, and those
 * that have nothing to do on a GPU. */
#include <gpuintrin.h>

#include "device/openmp/team.h"

int omp_get_thread_num(void) { return (int)lt_thread_num(); }
int omp_get_num_threads(void) { return (int)lt_num_threads(); }
int omp_get_team_num(void) { return (int)lt_block_id(); }
int omp_get_num_teams(void) { return (int)lt_block_count(); }
int omp_get_num_procs(void) { return (int)lt_block_size(); }

int omp_get_thread_limit(void) {
  return (int)(lt_kernel->mode == TGT_MODE_GENERIC ? LT_MAX(lt_worker_count(), 1)
                                                   : lt_block_size());
}

int omp_get_level(void) {
  return lt_context() >= LT_NESTED ? lt_levels[lt_thread_id()] : !lt_in_team_code();
}

uint16_t __kmpc_parallel_level(LT_LOC_GTID) { return (uint16_t)omp_get_level(); }

static uint32_t outermost_size(void) {
  return lt_context() == LT_NESTED ? lt_region_size : lt_num_threads();
}

int omp_get_active_level(void) { return outermost_size() > 1; }
int omp_in_parallel(void) { return omp_get_active_level(); }

int omp_get_team_size(int level) {
  if (level < 0 || level > omp_get_level())
    return -1;
  return level == 1 ? (int)outermost_size() : 1;
}

int omp_get_ancestor_thread_num(int level) {
  int size = omp_get_team_size(level);
  return size > 1 ? (int)lt_thread_id() : size == 1 ? 0 : -1;
}

int omp_in_explicit_task(void) { return (lt_state() & LT_IN_TASK) != 0; }
int omp_in_final(void) { return (lt_state() & LT_IN_FINAL_TASK) != 0; }
int omp_get_max_task_priority(void) { return 0; }
int omp_get_cancellation(void) { return false; }

int omp_get_max_threads(void) {
  return lt_icvs().threads ? lt_icvs().threads : omp_get_thread_limit();
}

void omp_get_schedule(uint32_t *kind, int *chunk) {
  struct lt_icvs icvs = lt_icvs();
  *kind = icvs.schedule | (icvs.is_monotonic ? LT_MONOTONIC : 0);
  *chunk = icvs.chunk;
}

int omp_get_supported_active_levels(void) { return 1; }
int omp_get_max_active_levels(void) { return !lt_icvs().forbids_parallel; }

/* The specification does not require a runtime to support nesting, dynamic adjustment or thread
 * affinity. */
void omp_set_nested(int is_on LT_UNUSED) {}
int omp_get_nested(void) { return false; }
void omp_set_dynamic(int is_on LT_UNUSED) {}
int omp_get_dynamic(void) { return false; }
int omp_get_proc_bind(void) { return 0; }
int omp_get_num_places(void) { return 0; }
int omp_get_place_num(void) { return -1; }
int omp_get_place_num_procs(int place LT_UNUSED) { return 0; }
void omp_get_place_proc_ids(int place LT_UNUSED, int *ids LT_UNUSED) {}
int omp_get_partition_num_places(void) { return 0; }
void omp_get_partition_place_nums(int *places LT_UNUSED) {}

/* The specification leaves the effect of this call inside a `target` region open. */
void omp_set_default_device(int device LT_UNUSED) {}

int omp_is_initial_device(void) { return false; }
int omp_get_device_num(void) { return (int)__omp_rtl_device_environment.device_number; }
int omp_get_default_device(void) { return omp_get_device_num(); }
int omp_get_num_devices(void) { return (int)__omp_rtl_device_environment.device_count; }
int omp_get_initial_device(void) { return omp_get_num_devices(); }

double omp_get_wtick(void) { return 1.0 / (double)__omp_rtl_device_environment.clock_hz; }
double omp_get_wtime(void) { return (double)lt_clock() * omp_get_wtick(); }
