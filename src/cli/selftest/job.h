/* A job is one test on one device. start.c starts its program, and outcome.c reads its output. */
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

struct selftest_measurement {
  char measure[64], unit[16];
  double value;
};

/* A job and all that it points to last as long as the process. */
struct selftest_job {
  const struct selftest_test *test;
  struct selftest_device *device;
  struct selftest_child child;

  enum selftest_outcome outcome;
  char *reason; /* why it did not pass, or null */
  size_t cases_passed;
  size_t length_to_failure; /* of the output before the first failed case, or of all of it */
  struct selftest_skip *skips;
  size_t skip_count;
  struct selftest_measurement *measurements; /* of a benchmark that passed */
  size_t measurement_count;
};

/* Starts the job's program without waiting for it. A GPU job sees its device as number 0. */
void selftest_job_start(struct selftest_job *job, const struct selftest_machine *machine);

/* Sets `outcome` and the fields after it. The job's child must have ended. A probe can also mark
 * the device as simulated. */
void selftest_job_read_outcome(struct selftest_job *job);

/* Returns the last `lines` lines that a job printed before its first case failed, or else before it
 * ended, or fewer if they are very long. Call selftest_job_read_outcome first. The caller frees the
 * result. */
char *selftest_job_excerpt(const struct selftest_job *job, unsigned lines);
