/* Implements barriers and `flush`, the constructs that select one thread of a region, and
 * cancellation. */
#include <gpuintrin.h>

#include "device/openmp/team.h"

enum { ARRIVAL_BITS = 8 }; /* the higher bits count the completed barriers */

/* Waits for the block's first `threads` threads. The hardware's barriers can count only whole
 * warps, and on AMD only the whole block. */
static LT_NOINLINE void software_barrier(uint32_t threads) {
  uint64_t lanes = lt_lanes_among(threads);
  LT_TEAM_FENCE();
  __gpu_sync_lane(lanes);
  if (threads > lt_warp_size() && lt_thread_id() % lt_warp_size() == 0) {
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
LT_ALWAYS_INLINE void lt_barrier(void) {
  unsigned state = lt_state();
  if (lt_context() == LT_WHOLE_BLOCK)
    lt_block_barrier();
  else if (lt_context() == LT_PART_OF_BLOCK && !lt_try_counted_barrier(lt_region_size))
    software_barrier(lt_region_size);
  lt_set_state(state);
}

void __kmpc_barrier(LT_LOC_GTID) { lt_barrier(); }

/* The fence covers the system because, with unified shared memory, a host thread may be the other
 * party. A loop with a flush may be waiting for another lane. */
void __kmpc_flush(const void *loc LT_UNUSED) {
  LT_SYSTEM_FENCE();
  lt_let_lanes_run();
}

/* clang calls these to let the lanes of a warp into `critical` one at a time. Only lanes in
 * lockstep need that. Others must not wait for each other here: one that has had its turn may hold
 * a lock that the next one wants. */
uint64_t __kmpc_warp_active_thread_mask(void) { return __gpu_lane_mask(); }
void __kmpc_syncwarp(uint64_t lanes) {
  if (LT_LANES_IN_LOCKSTEP)
    __gpu_sync_lane(lanes);
}

int32_t __kmpc_masked(LT_LOC_GTID, int32_t filter) { return (int32_t)lt_thread_num() == filter; }
int32_t __kmpc_master(LT_LOC_GTID) { return lt_thread_num() == 0; }
int32_t __kmpc_single(LT_LOC_GTID) { return lt_thread_num() == 0; }
void __kmpc_end_masked(LT_LOC_GTID) {}
void __kmpc_end_master(LT_LOC_GTID) {}
void __kmpc_end_single(LT_LOC_GTID) {}

/* Cancellation is off, as omp_get_cancellation says. */
int32_t __kmpc_cancel(LT_LOC_GTID, int32_t construct LT_UNUSED) { return false; }
int32_t __kmpc_cancellationpoint(LT_LOC_GTID, int32_t construct LT_UNUSED) { return false; }

int32_t __kmpc_cancel_barrier(LT_LOC_GTID) {
  lt_barrier();
  return false;
}
