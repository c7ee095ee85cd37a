/* Implements a kernel's start and end, and the worker loop of a generic kernel. It also defines the
 * runtime's variables.
 *
 * Every OpenMP kernel pulls this file out of the archive. So does any use of the team's state or of
 * a service, even from a bare kernel. That is deliberate, although it makes a circle with the files
 * that the table below refers to: such an image needs the version marker and the functions that the
 * passes call. */
#include <gpuintrin.h>

#include "device/openmp/team.h"
#include "device/services/services.h"

LT_EXPORT const uint32_t __lighter_version = LT_GPU_VERSION;
LT_EXPORT struct tgt_device_environment __omp_rtl_device_environment;
LT_EXPORT struct lt_gpu_services __lighter_services;

/* Keeps alive the functions that the link passes add calls to, since the linker drops uncalled
 * functions before those passes run. The passes empty this table afterwards. */
__attribute__((used)) void *const __lighter_kept_for_passes[] = {
    (void *)__lighter_start_alone,
    (void *)__lighter_start_spmd,
    (void *)__lighter_start_generic,
    (void *)__lighter_thread,
    (void *)__lighter_team_barrier,
    (void *)__lighter_assume_team_code,
    (void *)__lighter_idle_workers,
    (void *)__lighter_run_on_workers,
    (void *)__lighter_parallel_begin,
    (void *)__lighter_parallel_end,
    (void *)__lighter_allocate_local,
    (void *)__lighter_free_local,
    (void *)__lighter_push_local,
    (void *)__lighter_push_team_local,
    (void *)__lighter_count_locals,
    (void *)__lighter_pop_locals,
    (void *)__lighter_claim_slot,
    (void *)__lighter_release_slot,
    (void *)__lighter_push_thread_local,
    (void *)__lighter_check_lanes,
    (void *)__lighter_yield,
    (void *)__lighter_may_resume,
    (void *)__lighter_is_alone,
    (void *)__lighter_is_loop_ordered,
    (void *)__lighter_room_for_frames,
    (void *)__lighter_check_frame,
    (void *)__lighter_call_lane_by_lane};

LT_SHARED uint8_t lt_states[LT_MAX_THREADS];
LT_SHARED uint16_t lt_levels[LT_MAX_THREADS];
LT_SHARED uint32_t lt_region_size;
LT_SHARED uint32_t lt_barrier_arrivals;
LT_SHARED struct lt_icvs lt_team_icvs;
LT_SHARED struct lt_icvs lt_thread_icvs[LT_MAX_THREADS];
LT_SHARED bool lt_is_loop_ordered;
LT_SHARED uint32_t lt_locals_used;
LT_SHARED lt_kernel_pointer lt_kernel;
LT_SHARED lt_launch_pointer lt_launch;

/* A team's tasks need only different numbers, so the count may start anywhere. Its initial task has
 * no number. */
static LT_SHARED uint32_t task_numbers[LT_MAX_THREADS], latest_task_number;

uint32_t lt_task_number_get(void) { return task_numbers[lt_thread_id()]; }
void lt_task_number_set(uint32_t number) { task_numbers[lt_thread_id()] = number; }
void lt_task_number_renew(void) {
  lt_task_number_set(LT_ATOMIC(WRKGRP, fetch_add, &latest_task_number, 1));
}

/* What a generic kernel's main thread tells its workers. */
static LT_SHARED struct {
  uint32_t region; /* 0 tells the workers to exit */
  unsigned state;
} work;

uint32_t __kmpc_get_hardware_thread_id_in_block(void) { return lt_thread_id(); }
uint32_t __kmpc_get_hardware_num_threads_in_block(void) { return lt_block_size(); }
uint32_t __kmpc_get_hardware_num_blocks(void) { return lt_block_count(); }
uint32_t __kmpc_get_warp_size(void) { return lt_warp_size(); }
int32_t __kmpc_global_thread_num(const void *loc LT_UNUSED) { return (int32_t)lt_thread_id(); }
int8_t __kmpc_is_spmd_exec_mode(void) { return (int8_t)(lt_kernel->mode != TGT_MODE_GENERIC); }

/* The passes replace every call of this function, so reaching it means that they did not run. */
int32_t __kmpc_target_init(const void *kernel LT_UNUSED, void *launch LT_UNUSED) {
  lt_fail("it was linked without Lighter's passes; link it with `lighter cc`");
}

/* Every thread stores the same values, so that none has to wait for another. */
LT_INLINE void init_thread(LT_ENVIRONMENTS, enum lt_context context) {
  lt_kernel = kernel;
  lt_launch = launch;
  lt_set_state(context);
}

LT_ALWAYS_INLINE int32_t __lighter_start_alone(LT_ENVIRONMENTS) {
  if (lt_thread_id())
    return false;
  lt_locals_used = 0;
  init_thread(kernel, launch, LT_MAIN_THREAD);
  return true;
}

LT_ALWAYS_INLINE int32_t __lighter_start_spmd(LT_ENVIRONMENTS) {
  if (lt_thread_id() == 0)
    lt_locals_used = 0;
  init_thread(kernel, launch, LT_SPMD_TEAM_CODE);
  return true;
}

LT_ALWAYS_INLINE uint32_t __lighter_thread(void) { return lt_thread_id(); }
LT_ALWAYS_INLINE void __lighter_team_barrier(void) { lt_aligned_barrier(); }
LT_ALWAYS_INLINE void __lighter_assume_team_code(void) { lt_set_state(LT_SPMD_TEAM_CODE); }

LT_ALWAYS_INLINE int32_t __lighter_start_generic(LT_ENVIRONMENTS, void (*run)(uint32_t region)) {
  if (lt_thread_id() == ((lt_block_size() - 1) & -lt_warp_size())) {
    lt_locals_used = 0;
    init_thread(kernel, launch, LT_MAIN_THREAD);
    return true;
  }
  if (lt_thread_id() >= lt_worker_count())
    return false;
  for (;;) {
    lt_block_barrier();
    if (!work.region)
      return false;
    lt_set_state((work.state & LT_HAS_TEAM_ICVS) | LT_WORKER);
    run(work.region);
    lt_block_barrier();
  }
}

LT_ALWAYS_INLINE uint32_t __lighter_idle_workers(void) {
  return lt_context() == LT_MAIN_THREAD ? lt_worker_count() : 0;
}

LT_ALWAYS_INLINE void __lighter_run_on_workers(uint32_t region) {
  work.region = region;
  work.state = lt_state();
  lt_reset_software_barrier();
  lt_block_barrier();
  lt_block_barrier();
}

/* After the passes, only a generic kernel's main thread still calls this. It releases the
 * workers. */
void __kmpc_target_deinit(void) {
  work.region = 0;
  lt_block_barrier();
}
