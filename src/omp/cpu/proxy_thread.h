/* Threads that run deferred kernels of the CPU device in place of libomp's helper threads. libomp
 * aborts if a deferred construct is met while one of its helpers is in a team of a kernel's. */
#pragma once
#include "base/error.h"

/* Runs `work` on a thread that belongs to no team, and waits for it. */
lt_status lt_omp_stand_in(lt_status (*work)(void *argument), void *argument);
