/* The library's entry, and the end of the run. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/settings.h"
#include "diagnostics/calls.h"
#include "diagnostics/check/allocations.h"
#include "diagnostics/check/data.h"
#include "diagnostics/profile/report.h"
#include "diagnostics/trace/span.h"
#include "diagnostics/trace/timeline.h"

static unsigned first_generation;

/* Gives the number of errors that the check has found. */
static uint64_t report(bool is_exiting) {
  static atomic_int reported_by;
  if (atomic_exchange(&reported_by, getpid()) == getpid())
    return 0;
  fflush(NULL);
  lt_spans_finish(is_exiting);
  lt_ledger_lock();
  lt_profile_finish();
  lt_trace_finish();
  lt_ledger_unlock();
  if (!lt_settings()->check)
    return 0;
  if (is_exiting)
    lt_check_leftovers();
  return lt_findings_finish(first_generation != lt_fork_generation(), !is_exiting);
}

static void report_last(int status, void *unused) {
  (void)unused;
  if (report(true) && !(status & 0xff))
    _exit(EXIT_FAILURE);
}

/* Destructors may still offload. A handler registered while they run comes after them all. */
static void exiting(void) {
  if (on_exit(report_last, NULL) != 0)
    report_last(0, NULL);
}

static void stopping(void) { report(false); }

static struct lt_span *before_copy(struct lt_queue *queue, const struct lt_copy *copy) {
  return lt_copy_begin(queue, copy, NULL);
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
  static const struct lt_diagnostics observer = {.exiting = exiting,
                                                 .stopping = stopping,
                                                 .before_launch = lt_call_before_launch,
                                                 .launched = lt_call_launched,
                                                 .before_copy = before_copy,
                                                 .before_fill = lt_call_before_fill,
                                                 .after = lt_copy_end,
                                                 .waited = waited,
                                                 .called_host = called_host,
                                                 .finished = lt_spans_collect,
                                                 .releasing = lt_spans_release,
                                                 .entering = entering,
                                                 .guard_for = lt_guard_for,
                                                 .allocated = lt_call_allocated,
                                                 .freeing = lt_allocation_forget,
                                                 .openmp = &lt_openmp_observer};
  static bool has_started;
  lt_ledger_lock();
  if (!has_started) {
    has_started = true;
    first_generation = lt_fork_generation();
    lt_profile_start();
    lt_trace_start();
  }
  lt_ledger_unlock();
  return &observer;
}
