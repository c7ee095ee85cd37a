/* One test on one device: how it is started, and what its output says. */
#pragma once
#include "cli/selftest/child.h"
#include "cli/selftest/machine.h"
#include "cli/selftest/plan.h"

enum selftest_outcome {
  SELFTEST_NOT_RUN,
  SELFTEST_RUNNING,
  SELFTEST_PASSED,
  SELFTEST_SKIPPED,
  SELFTEST_FAILED,
  SELFTEST_OUTCOME_COUNT
};

struct selftest_skip {
  char *name;  /* of the case, or null for the whole test */
  char *cause; /* null if it gave none */
};

struct selftest_figure {
  char measure[64], unit[16];
  double value;
};

/* It and its parts last as long as the process. */
struct selftest_job {
  const struct selftest_test *test;
  struct selftest_device *device;
  struct selftest_child child;

  enum selftest_outcome outcome;
  char *reason; /* why it did not pass, or null */
  size_t cases_passed, length_to_failure;
  struct selftest_skip *skips;
  size_t skip_count;
  struct selftest_figure *figures; /* of a benchmark that passed */
  size_t figure_count;
};

/* Starts its program, which finds the job's device as number 0 of its platform. */
void selftest_job_start(struct selftest_job *job, const struct selftest_machine *machine);

/* Once its child has ended: sets the outcome and the members after it. A probe can also mark the
 * device as simulated. */
void selftest_job_judge(struct selftest_job *job);

/* The last `lines` lines that a job printed before its first case failed, or else before its end.
 * Fewer if they are very long. The caller frees the result. */
char *selftest_output_excerpt(const struct selftest_job *job, unsigned lines);
