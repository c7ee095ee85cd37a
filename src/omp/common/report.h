/* How the OpenMP front end reports errors, and how it stops the program. Any thread may call. */
#pragma once
#include "base/error.h"
#include "base/process/calls.h"
#include "omp/common/abi.h"

/* Logs the error, if any, of a routine that the program called. Returns 0, or -1 for an error. If
 * the device has shut down, its data is lost, and this stops the program. */
int lt_omp_routine_result(const char *routine, lt_status error);

/* Prints the source location and the message, flushes the program's output and ends it with status
 * 1. Exit handlers do not run, since they could offload again. `where` is null in a routine. */
_Noreturn LT_COLD LT_PRINTF(2, 3) void lt_omp_stop(const struct tgt_ident *where,
                                                   const char *format, ...);

/* Stops the program if a signal handler has interrupted another call on this thread. */
static inline void lt_omp_refuse_reentry(const struct tgt_ident *where) {
  if (lt_call_is_reentrant())
    lt_omp_stop(where, LT_REENTRANT_CALL);
}
