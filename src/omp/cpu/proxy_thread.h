/* Proxy threads run work of the CPU device that the thread which met it cannot. That is mainly
 * `nowait` kernels: libomp aborts if a deferred construct is met while one of its helper threads is
 * in a team that a kernel made. */
#pragma once
#include "base/error.h"

/* Runs `work` on a thread that belongs to no team, waits for it, and returns its result. If no
 * thread can be started, it fails without running `work`. Any thread may call. */
lt_status lt_omp_run_on_proxy_thread(lt_status (*work)(void *argument), void *argument);

/* The same without the wait. The result of `work` is ignored. */
lt_status lt_omp_start_on_proxy_thread(lt_status (*work)(void *argument), void *argument);
