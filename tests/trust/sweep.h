/* Runs a workload over and over, failing its first call, then its second, and so on to its last. */
#pragma once
#include "trust/intercept.h"

struct workload {
  const char *name;
  /* Checks its own results, and releases all that it made. Errors go to sweep_accept. */
  void (*run)(void);
  bool may_stop; /* with status 1 and a message, as OpenMP's constructs do */
};

/* sweep_cold and sweep_warm fail the test if a run hangs, crashes or returns an error that does not
 * name the cause. They run the workload in child processes, so this process must not have started a
 * driver. `fault.nth` is ignored. */

/* Each run is the first of its process. */
void sweep_cold(const struct workload *workload, struct fault fault);

/* The runs follow a successful one, and share a process for as long as it survives. This also fails
 * the test if a run leaks, or if the workload does not succeed again afterwards. */
void sweep_warm(const struct workload *workload, struct fault fault);

/* A workload calls this with the text of each error, or with null for what the run has printed. The
 * run fails unless a failure was injected and the text names its cause. */
void sweep_accept(const char *text);

#define SWEEP_CHECK(condition) \
  ((condition) ? (void)0 : sweep_fail("%s:%d: %s is false", __FILE__, __LINE__, #condition))
_Noreturn __attribute__((format(printf, 1, 2))) void sweep_fail(const char *format, ...);
