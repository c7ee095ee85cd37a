/* Counts the warps that have a busy thread, in all kernels of the image that use events. */
#include <gpuintrin.h>

#include "device/openmp/idle_threads.h"
#include "device/openmp/team.h"

enum { WARPS = LT_MAX_THREADS / 32 };

/* The sum of each warp's lt_activity values. */
static LT_SHARED uint32_t warp_activity[WARPS];

/* The low half is the number of busy warps. The high half counts changes, so that a waiting thread
 * notices work that began and ended between two of its polls. */
static uint64_t device_activity;

void lt_activity_reset_team(void) {
  for (uint32_t warp = 0; warp < WARPS; warp++)
    warp_activity[warp] = 0;
}

static bool is_busy(uint32_t sum) { return sum && sum < LT_BLOCKING_WARP; }

LT_NOINLINE void lt_activity_change(enum lt_activity from, enum lt_activity to) {
  uint32_t change = (uint32_t)to - (uint32_t)from;
  uint32_t before =
      LT_ATOMIC(WRKGRP, fetch_add, &warp_activity[lt_thread_id() / lt_warp_size()], change);
  int64_t warps = is_busy(before + change) - is_busy(before);
  if (warps || before >= LT_BLOCKING_WARP)
    LT_ATOMIC(DEVICE, fetch_add, &device_activity, ((uint64_t)1 << 32) + (uint64_t)warps);
}

/* Time alone proves nothing, since the GPU may have been running another process. */
uint64_t lt_stall_poll(struct lt_stall *stall) {
  enum { FEWEST_POLLS = 256 };
  uint64_t activity = LT_ATOMIC(DEVICE, load_n, &device_activity);
  if ((uint32_t)activity || activity != stall->activity)
    *stall = (struct lt_stall){.activity = activity};
  if (stall->polls < FEWEST_POLLS) {
    stall->polls++;
    stall->start = lt_clock();
    return 0;
  }
  return 1 + (lt_clock() - stall->start) / (__omp_rtl_device_environment.clock_hz / 1000 + 1);
}
