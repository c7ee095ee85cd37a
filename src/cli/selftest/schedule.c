/* Runs each device's tests one after another, and all devices at once, so that a machine with eight
 * GPUs takes little longer than one with one. Tests that have to run alone come afterwards. */
#include "cli/common/util.h"
#include "cli/selftest/run.h"

enum { SECONDS_OF_SILENCE = 15 };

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

/* Each of these two says whether there were any. */

static bool start_jobs(struct selftest_run *run) {
  bool has_started = false;
  for (struct selftest_job *job = run->jobs; job < run->jobs + run->job_count; job++)
    if (is_waiting(job) && may_start(run, job)) {
      /* Saved first, so that the file names the test if that takes the machine down. */
      job->outcome = SELFTEST_RUNNING;
      selftest_results_save(run);
      selftest_job_start(job, run->machine);
      has_started = true;
    }
  return has_started;
}

static bool finish_jobs(struct selftest_run *run) {
  bool has_finished = false;
  for (struct selftest_job *job = run->jobs; job < run->jobs + run->job_count; job++) {
    if (job->outcome != SELFTEST_RUNNING || !selftest_child_poll(&job->child))
      continue;
    selftest_job_judge(job);
    if (job->test->role == SELFTEST_PROBE && job->outcome != SELFTEST_PASSED &&
        !selftest_reason_to_stop())
      cancel_waiting(run, job->device, "the device failed its probe");
    selftest_results_save(run);
    selftest_print_job(run, job);
    has_finished = true;
  }
  return has_finished;
}

void selftest_run_jobs(struct selftest_run *run) {
  for (double last_line = selftest_clock();;) {
    if (selftest_reason_to_stop())
      cancel_waiting(run, NULL, selftest_reason_to_stop());
    if (!start_jobs(run) && !selftest_count(run, SELFTEST_RUNNING))
      return;
    selftest_children_wait();
    if (finish_jobs(run)) {
      last_line = selftest_clock();
    } else if (selftest_clock() - last_line > SECONDS_OF_SILENCE) {
      for (size_t i = 0; i < run->job_count; i++)
        if (run->jobs[i].outcome == SELFTEST_RUNNING)
          selftest_print_running(&run->jobs[i]);
      last_line = selftest_clock();
    }
  }
}
