/* Tells when a wait for tasks can never end. Any thread of the device may fulfil an event, so that
 * is when no thread is busy in any kernel that uses events. A thread passes only its own state. */
#pragma once
#include "device/gpu.h"

/* What a thread is doing. The values are added up for each warp. */
enum lt_activity {
  LT_IDLE = 0, /* waiting, or not in the program's code */
  LT_BUSY = 1,
  LT_BLOCKING_WARP = 1 << 16, /* waiting, where the warp's other lanes may be unable to run */
};

/* One thread of a team calls this before any thread changes its activity, which starts as idle. */
void lt_activity_reset_team(void);
void lt_activity_change(enum lt_activity from, enum lt_activity to);

/* What a waiting thread has seen so far. It starts as zeros. */
struct lt_stall {
  uint64_t activity, start;
  uint32_t polls;
};

/* Call this each time a wait is polled. Returns the milliseconds for which all threads have been
 * idle, or 0 if that is not yet certain. */
uint64_t lt_stall_poll(struct lt_stall *stall);
