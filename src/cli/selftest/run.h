/* The state of one self-test, and the functions that run it and report on it. The tool's main
 * thread owns the state. */
#pragma once
#include "base/json.h"
#include "cli/selftest/job.h"

/* A run and all that it points to last as long as the process. */
struct selftest_run {
  struct selftest_plan plan;
  struct selftest_machine *machine; /* null until the devices have been listed */
  struct selftest_job *jobs;
  size_t job_count;
  bool is_complete;

  /* The results go either to a file, which each save replaces, or to a stream, once at the end. */
  char *results_path;
  int results_stream; /* -1 if there is none */
  bool has_failed_to_save;
};

/* ---- schedule.c ---- */

/* Runs the jobs, and blocks until they are done or there is a reason to stop. Prints and saves each
 * result. */
void selftest_jobs_run(struct selftest_run *run);

/* ---- results.c ---- */

/* Takes the FILE that the user typed, and checks now that it can be written. With "-", standard
 * output is reserved for the results, and the progress goes to standard error. After a failure, the
 * run may go on without saving. */
lt_status selftest_results_open(struct selftest_run *run, const char *typed);

/* Saves the results so far. The first failure to do so prints a message, and fails the run. */
void selftest_results_save(struct selftest_run *run);

size_t selftest_jobs_count(const struct selftest_run *run, enum selftest_outcome outcome);
bool selftest_has_passed(const struct selftest_run *run);
const char *selftest_outcome_name(enum selftest_outcome outcome);

/* ---- progress.c ---- */

void selftest_print_machine(const struct selftest_run *run);
void selftest_print_job(const struct selftest_run *run, const struct selftest_job *job);
void selftest_print_running(const struct selftest_job *job);
void selftest_print_summary(const struct selftest_run *run);

/* ---- benchmarks.c ---- */

/* These report Lighter's measurements beside their baselines and goals. */
void selftest_benchmarks_print(const struct selftest_run *run);
void selftest_benchmarks_add_json(const struct selftest_run *run, struct lt_json *json);
