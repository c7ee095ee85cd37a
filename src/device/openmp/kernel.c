/* A kernel's start and end, and the workers of a generic kernel. Every kernel pulls this file in.
 */
#include <gpuintrin.h>

#include "device/openmp/team.h"
#include "device/services/services.h"

LT_EXPORT const uint32_t __lighter_version = LT_GPU_VERSION;
LT_EXPORT struct tgt_device_environment __omp_rtl_device_environment;
LT_EXPORT struct lt_gpu_services __lighter_services;

/* The link drops what nothing calls before the passes run. They empty this table afterwards. */
__attribute__((used)) void *const __lighter_kept_for_passes[] = {
    (void *)__lighter_start_alone,       (void *)__lighter_start_spmd,
    (void *)__lighter_start_generic,     (void *)__lighter_thread,
    (void *)__lighter_team_barrier,      (void *)__lighter_assume_team_code,
    (void *)__lighter_idle_workers,      (void *)__lighter_run_on_workers,
    (void *)__lighter_parallel_begin,    (void *)__lighter_parallel_end,
    (void *)__lighter_allocate_local,    (void *)__lighter_free_local,
    (void *)__lighter_push_local,        (void *)__lighter_push_team_local,
    (void *)__lighter_count_locals,      (void *)__lighter_pop_locals,
    (void *)__lighter_claim_slot,        (void *)__lighter_release_slot,
    (void *)__lighter_push_thread_local, (void *)__lighter_check_lanes};

LT_TEAM uint8_t lt_states[LT_MAX_THREADS];
LT_TEAM uint16_t lt_levels[LT_MAX_THREADS];
LT_TEAM uint32_t lt_region_size;
LT_TEAM uint32_t lt_barrier_arrivals;
LT_TEAM struct lt_settings lt_team_settings;
LT_TEAM struct lt_settings lt_own_settings[LT_MAX_THREADS];
LT_TEAM uint32_t lt_locals_used;
LT_TEAM lt_kernel_pointer lt_kernel;
LT_TEAM lt_launch_pointer lt_launch;

/* What a generic kernel's main thread tells its workers. */
static LT_TEAM struct {
  uint32_t region; /* 0 sends them home */
  unsigned state;
} job;

uint32_t __kmpc_get_hardware_thread_id_in_block(void) { return lt_thread(); }
uint32_t __kmpc_get_hardware_num_threads_in_block(void) { return lt_block_size(); }
uint32_t __kmpc_get_hardware_num_blocks(void) { return lt_blocks(); }
uint32_t __kmpc_get_warp_size(void) { return lt_warp_size(); }
int32_t __kmpc_global_thread_num(const void *where LT_UNUSED) { return (int32_t)lt_thread(); }
int8_t __kmpc_is_spmd_exec_mode(void) { return (int8_t)(lt_kernel->mode != TGT_MODE_GENERIC); }

/* The passes replace each call of this. */
int32_t __kmpc_target_init(const void *kernel LT_UNUSED, void *launch LT_UNUSED) {
  lt_fail("it was linked without Lighter's passes; link it with `lighter cc`");
}

/* Every thread stores the same values, so that none has to wait for another. */
LT_INLINE void start(LT_ENVIRONMENTS, enum lt_place place) {
  lt_kernel = kernel;
  lt_launch = launch;
  lt_set_state(place);
}

LT_FLATTEN int32_t __lighter_start_alone(LT_ENVIRONMENTS) {
  if (lt_thread())
    return false;
  lt_locals_used = 0;
  start(kernel, launch, LT_MAIN);
  return true;
}

LT_FLATTEN int32_t __lighter_start_spmd(LT_ENVIRONMENTS) {
  if (lt_thread() == 0)
    lt_locals_used = 0;
  start(kernel, launch, LT_ALL_AS_MAIN);
  return true;
}

LT_FLATTEN uint32_t __lighter_thread(void) { return lt_thread(); }
LT_FLATTEN void __lighter_team_barrier(void) { lt_aligned_barrier(); }

void __lighter_check_lanes(void) {
  if (lt_has_company() && __gpu_lane_mask() != lt_lanes_among(lt_num_threads()))
    lt_fail("the threads of one wavefront came to a barrier in different calls of a function that "
            "is recursive or called through a pointer; let all threads make the same calls");
}
LT_FLATTEN void __lighter_assume_team_code(void) { lt_set_state(LT_ALL_AS_MAIN); }

LT_FLATTEN int32_t __lighter_start_generic(LT_ENVIRONMENTS, void (*run)(uint32_t region)) {
  if (lt_thread() == ((lt_block_size() - 1) & -lt_warp_size())) {
    lt_locals_used = 0;
    start(kernel, launch, LT_MAIN);
    return true;
  }
  if (lt_thread() >= lt_workers())
    return false;
  for (;;) {
    lt_block_barrier();
    if (!job.region)
      return false;
    lt_set_state((job.state & LT_HAS_TEAM_SETTINGS) | LT_WORKER);
    run(job.region);
    lt_block_barrier();
  }
}

LT_FLATTEN uint32_t __lighter_idle_workers(void) {
  return lt_place() == LT_MAIN ? lt_workers() : 0;
}

LT_FLATTEN void __lighter_run_on_workers(uint32_t region) {
  job.region = region;
  job.state = lt_state();
  lt_reset_part_barrier();
  lt_block_barrier();
  lt_block_barrier();
}

/* Only generic kernels still call this. */
void __kmpc_target_deinit(void) {
  job.region = 0;
  lt_block_barrier();
}
