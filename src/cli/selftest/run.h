/* A whole self-test: what it has found so far, and the ways in which that is shown. */
#pragma once
#include "base/json.h"
#include "cli/selftest/job.h"

/* It and its parts last as long as the process. */
struct selftest_run {
  struct selftest_plan plan;
  struct selftest_machine *machine; /* null until the devices have been listed */
  struct selftest_job *jobs;
  size_t job_count;
  bool is_complete;

  /* Where the results go: a file that each save replaces, or else a stream, at the end. */
  char *results_path;
  int results_stream; /* -1 if there is none */
  bool has_failed_to_save;
};

/* ---- schedule.c ---- */

/* Runs the jobs, until they are done or there is a reason to stop. Prints and saves each result. */
void selftest_run_jobs(struct selftest_run *run);

/* ---- results.c ---- */

/* Takes the FILE that the user typed, and finds out now whether it can be written. After "-",
 * standard output is kept for the results, and what the tool prints goes to standard error. */
lt_status selftest_results_open(struct selftest_run *run, const char *typed);

/* Says so the first time that it fails, which fails the run too. */
void selftest_results_save(struct selftest_run *run);

size_t selftest_count(const struct selftest_run *run, enum selftest_outcome outcome);
bool selftest_has_passed(const struct selftest_run *run);
const char *selftest_outcome_name(enum selftest_outcome outcome);

/* ---- progress.c ---- */

void selftest_print_machine(const struct selftest_run *run);
void selftest_print_job(const struct selftest_run *run, const struct selftest_job *job);
void selftest_print_running(const struct selftest_job *job);
void selftest_print_summary(const struct selftest_run *run);

/* ---- figures.c ---- */

/* Each gives Lighter's figures beside their baselines and targets. */
void selftest_print_figures(const struct selftest_run *run);
void selftest_add_figures(const struct selftest_run *run, struct lt_json *json);
