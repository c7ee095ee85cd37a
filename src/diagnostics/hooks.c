/* The entry point of liblighter-diagnostics.so. It fills in the core's table of hooks
 * (core/diagnostics.h), and writes the reports when the program ends. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/process/calls.h"
#include "base/settings.h"
#include "core/device/exit.h"
#include "diagnostics/calls.h"
#include "diagnostics/check/allocations.h"
#include "diagnostics/check/buffers.h"
#include "diagnostics/check/data.h"
#include "diagnostics/check/findings.h"
#include "diagnostics/interruption.h"
#include "diagnostics/openmp_hooks.h"
#include "diagnostics/profile/report.h"
#include "diagnostics/trace/span.h"
#include "diagnostics/trace/timeline.h"

static unsigned first_generation; /* differs from lt_fork_generation in a forked child */

enum ending {
  EXITING,
  STOPPING,    /* the runtime is stopping the program after a failure */
  INTERRUPTED, /* a signal handler is ending it in the middle of a call, so no driver may be used */
};

/* Writes the reports, once for each process, and returns the number of errors that the check has
 * found. `status` is what the process ends with if they cannot be written. */
static uint64_t write_reports(enum ending ending, int status) {
  static atomic_int reported_by;
  if (atomic_exchange(&reported_by, getpid()) == getpid())
    return 0;
  fflush(NULL);
  if (ending == INTERRUPTED) {
    lt_recover_from_interruption(status);
    lt_spans_abandon();
  } else {
    sigset_t unused; /* a signal handler that called `exit` would cut the reports short */
    lt_signals_block_handled(&unused);
    lt_spans_finish(ending == EXITING);
  }
  lt_statistics_lock();
  lt_profile_finish();
  lt_trace_finish();
  lt_statistics_unlock();
  if (!lt_settings()->check)
    return 0;
  if (ending == EXITING)
    lt_check_at_exit();
  return lt_findings_finish(first_generation != lt_fork_generation(), ending == STOPPING);
}

static void report(int status) {
  if (write_reports(lt_exit_interrupted_call() ? INTERRUPTED : EXITING, status) && !(status & 0xff))
    _exit(EXIT_FAILURE);
}

static void report_at_exit(int status, void *unused) {
  (void)unused;
  lt_exit_after_drivers(report, status);
}

/* Destructors may still offload, so the reports must wait. An exit handler that is registered while
 * destructors are running is called after all of them. */
static void exiting(void) {
  if (on_exit(report_at_exit, NULL) != 0)
    report_at_exit(0, NULL);
}

static void stopping(void) {
  write_reports(lt_call_is_reentrant() ? INTERRUPTED : STOPPING, EXIT_FAILURE);
}

static struct lt_span *before_copy(struct lt_queue *queue, const struct lt_copy *copy) {
  return lt_call_before_copy(queue, copy, NULL);
}

static void waited(const struct lt_device *device, uint64_t since) {
  lt_trace_host((struct lt_trace_event){"wait", "wait", .device = device, .began = since});
}

static void called_host(struct lt_queue *queue, uint64_t since) {
  lt_trace_host((struct lt_trace_event){"host", "host function", .device = lt_queue_device(queue),
                                        .began = since});
}

static void entering(const struct lt_call *call) { lt_call_enter(call, NULL); }

const struct lt_diagnostics *lt_diagnostics_open(void) {
  static const struct lt_diagnostics hooks = {.exiting = exiting,
                                              .stopping = stopping,
                                              .before_launch = lt_call_before_launch,
                                              .launched = lt_call_launched,
                                              .before_copy = before_copy,
                                              .before_fill = lt_call_before_fill,
                                              .after = lt_call_after_transfer,
                                              .waited = waited,
                                              .called_host = called_host,
                                              .finished = lt_spans_collect,
                                              .releasing = lt_spans_release,
                                              .entering = entering,
                                              .guard_for = lt_buffer_guard_size,
                                              .allocated = lt_call_allocated,
                                              .freeing = lt_allocation_untrack,
                                              .openmp = &lt_openmp_hooks};
  static bool has_started;
  lt_statistics_lock();
  if (!has_started) {
    has_started = true;
    first_generation = lt_fork_generation();
    lt_profile_start();
    lt_trace_start();
  }
  lt_statistics_unlock();
  return &hooks;
}
