/* How the OpenMP front end reports errors, and how it stops the program. Any thread may call. */
#pragma once
#include "base/error.h"
#include "omp/common/abi.h"

/* Logs the error, if any, of a routine that the program called. Returns 0, or -1 for an error. */
int lt_omp_routine_result(const char *routine, lt_status error);

/* Prints the source location and the message, flushes the program's output and ends it with status
 * 1. Exit handlers do not run, since they could offload again. `where` is null in a routine. */
_Noreturn LT_COLD LT_PRINTF(2, 3) void lt_omp_stop(const struct tgt_ident *where,
                                                   const char *format, ...);
