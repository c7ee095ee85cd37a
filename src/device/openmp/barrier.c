/* Barriers, and the constructs that pick one thread of a region. */
#include <gpuintrin.h>

#include "device/openmp/team.h"

enum { ARRIVAL_BITS = 8 }; /* the bits above count the barriers that are complete */

/* The hardware's barriers count whole warps at best. */
static LT_OUTLINE void wait_for_part(uint32_t threads) {
  uint64_t lanes = lt_lanes_among(threads);
  LT_TEAM_FENCE();
  __gpu_sync_lane(lanes);
  if (threads > lt_warp_size() && lt_thread() % lt_warp_size() == 0) {
    uint32_t warps = (threads - 1) / lt_warp_size() + 1;
    uint32_t before = LT_ATOMIC(WRKGRP, fetch_add, &lt_barrier_arrivals, 1);
    if ((uint8_t)before == warps - 1)
      LT_ATOMIC(WRKGRP, fetch_add, &lt_barrier_arrivals, (1 << ARRIVAL_BITS) - warps);
    while (LT_ATOMIC(WRKGRP, load_n, &lt_barrier_arrivals) >> ARRIVAL_BITS ==
           before >> ARRIVAL_BITS)
      lt_pause();
  }
  __gpu_sync_lane(lanes);
  LT_TEAM_FENCE();
}

/* Storing the state again lets the optimiser know it after the barrier. */
LT_FLATTEN void lt_barrier(void) {
  unsigned state = lt_state();
  if (lt_place() == LT_WHOLE_BLOCK)
    lt_block_barrier();
  else if (lt_place() == LT_PART_OF_BLOCK && !lt_try_counted_barrier(lt_region_size))
    wait_for_part(lt_region_size);
  lt_set_state(state);
}

void __kmpc_barrier(LT_CALLER) { lt_barrier(); }

/* With unified shared memory, the host's threads may be the other party. */
void __kmpc_flush(const void *where LT_UNUSED) { LT_SYSTEM_FENCE(); }

uint64_t __kmpc_warp_active_thread_mask(void) { return __gpu_lane_mask(); }
void __kmpc_syncwarp(uint64_t lanes) { __gpu_sync_lane(lanes); }

int32_t __kmpc_masked(LT_CALLER, int32_t filter) { return (int32_t)lt_thread_num() == filter; }
int32_t __kmpc_master(LT_CALLER) { return lt_thread_num() == 0; }
int32_t __kmpc_single(LT_CALLER) { return lt_thread_num() == 0; }
void __kmpc_end_masked(LT_CALLER) {}
void __kmpc_end_master(LT_CALLER) {}
void __kmpc_end_single(LT_CALLER) {}

/* Cancellation is off, as omp_get_cancellation says. */
int32_t __kmpc_cancel(LT_CALLER, int32_t construct LT_UNUSED) { return false; }
int32_t __kmpc_cancellationpoint(LT_CALLER, int32_t construct LT_UNUSED) { return false; }

int32_t __kmpc_cancel_barrier(LT_CALLER) {
  lt_barrier();
  return false;
}
