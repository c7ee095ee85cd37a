/* Prints the OpenMP front end's errors, and ends the process for those that are fatal. */
#include "omp/common/report.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "core/diagnostics.h"
#include "omp/common/exiting.h"
#include "omp/common/source.h"

void lt_omp_stop(const struct tgt_ident *where, const char *format, ...) {
  lt_omp_let_exit_finish();
  /* Other threads are likely to fail for the same reason, and only the first reports it. */
  static atomic_int stopping_process;
  if (atomic_exchange(&stopping_process, getpid()) == getpid())
    for (;;)
      pause();

  struct lt_message message;
  va_list args;
  va_start(args, format);
  const char *text = lt_message_format(&message, format, args);
  va_end(args);
  struct lt_label place = lt_source_label(lt_omp_source(where));
  fflush(NULL);
  lt_log(LT_LOG_ERROR, "%s%s%s%s", place.text, *place.text ? ": " : "", text,
         where && !*place.text ? "\n  Build with -g to see source lines and variable names here."
                               : "");
  if (lt_diagnostics_are_on())
    lt_diagnostics->stopping();
  _exit(EXIT_FAILURE);
}

int lt_omp_routine_result(const char *routine, lt_status error) {
  if (error && error->code == LT_ERR_UNINITIALIZED)
    lt_omp_stop(NULL, "%s: %s", routine, error->text);
  if (error)
    lt_log(LT_LOG_ERROR, "%s: %s", routine, error->text);
  return error ? -1 : 0;
}
