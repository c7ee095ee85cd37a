/* Runs each device's tests one after another, and all devices at once, so that a machine with eight
 * GPUs takes little longer than one with one. Tests that have to run alone come afterwards. */
#include "cli/common/util.h"
#include "cli/selftest/run.h"

enum { HEARTBEAT_SECONDS = 15 };

static bool runs_alone(const struct selftest_job *job) {
  return job->test->role == SELFTEST_ALONE || selftest_is_benchmark(job->test);
}

static bool is_waiting(const struct selftest_job *job) {
  return job->outcome == SELFTEST_NOT_RUN && !job->reason;
}

static bool may_start(const struct selftest_run *run, const struct selftest_job *job) {
  for (const struct selftest_job *other = run->jobs; other < run->jobs + run->job_count; other++) {
    bool is_running = other->outcome == SELFTEST_RUNNING;
    if (is_running && (runs_alone(job) || runs_alone(other) || other->device == job->device))
      return false;
    if (is_waiting(other) && runs_alone(job) && !runs_alone(other))
      return false;
  }
  return true;
}

/* A null `device` stands for all. */
static void cancel_waiting(struct selftest_run *run, const struct selftest_device *device,
                           const char *reason) {
  for (struct selftest_job *job = run->jobs; job < run->jobs + run->job_count; job++)
    if (is_waiting(job) && (!device || job->device == device))
      job->reason = cli_format("%s", reason);
}

/* Returns whether any job started. */
static bool start_jobs(struct selftest_run *run) {
  bool has_started = false;
  for (struct selftest_job *job = run->jobs; job < run->jobs + run->job_count; job++)
    if (is_waiting(job) && may_start(run, job)) {
      /* Save first, so that the file names the test if the test crashes the machine. */
      job->outcome = SELFTEST_RUNNING;
      selftest_results_save(run);
      selftest_job_start(job, run->machine);
      has_started = true;
    }
  return has_started;
}

/* Returns whether any job finished. */
static bool finish_jobs(struct selftest_run *run) {
  bool has_finished = false;
  for (struct selftest_job *job = run->jobs; job < run->jobs + run->job_count; job++) {
    if (job->outcome != SELFTEST_RUNNING || !selftest_child_poll(&job->child))
      continue;
    selftest_job_read_outcome(job);
    if (job->test->role == SELFTEST_PROBE && job->outcome != SELFTEST_PASSED &&
        !selftest_reason_to_stop())
      cancel_waiting(run, job->device, "the device failed its probe");
    selftest_results_save(run);
    selftest_print_job(run, job);
    has_finished = true;
  }
  return has_finished;
}

void selftest_jobs_run(struct selftest_run *run) {
  for (double last_line = selftest_clock();;) {
    if (selftest_reason_to_stop())
      cancel_waiting(run, NULL, selftest_reason_to_stop());
    if (!start_jobs(run) && !selftest_jobs_count(run, SELFTEST_RUNNING))
      return;
    selftest_children_wait();
    if (finish_jobs(run)) {
      last_line = selftest_clock();
    } else if (selftest_clock() - last_line > HEARTBEAT_SECONDS) {
      for (size_t i = 0; i < run->job_count; i++)
        if (run->jobs[i].outcome == SELFTEST_RUNNING)
          selftest_print_running(&run->jobs[i]);
      last_line = selftest_clock();
    }
  }
}
