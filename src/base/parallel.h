/* One pool of worker threads, for all work that is spread over the host's cores. */
#pragma once
#include "base/base.h"

/* Runs `work(argument)` on this thread and on up to `width` - 1 workers, and returns when all those
 * calls have. A worker joins only if it is free before this thread's call returns, so each call
 * must take pieces from a shared counter until none is left. This cannot fail: with no workers,
 * this thread does everything.
 *
 * Workers start on first need, are fewer than the process's cores, and sleep when idle. Several
 * threads may call at once. */
void lt_parallel_run(unsigned width, void (*work)(void *argument), void *argument);

/* Returns this thread's index in the pool, or 0 if it is not a worker. Workers are numbered from 1,
 * and keep their numbers. */
unsigned lt_parallel_worker_index(void);
