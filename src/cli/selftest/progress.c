/* Prints the self-test's progress for people: the devices, a line for each test, and a summary. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/devices.h"
#include "cli/common/print.h"
#include "cli/selftest/run.h"

enum { SHOWN_LINES = 12 };

void selftest_print_machine(const struct selftest_run *run) {
  const struct selftest_machine *machine = run->machine;
  struct cli_table table =
      cli_table_start((const char *[]){"DEVICE", "NAME", "ARCHITECTURE", "DRIVER", NULL});
  for (size_t i = 0; i < machine->device_count; i++) {
    const struct selftest_device *device = &machine->devices[i];
    cli_table_add(&table, CLI_GOOD, "%s", device->label);
    cli_table_add(&table, CLI_PLAIN, "%s", device->info.name);
    cli_table_add(&table, CLI_PLAIN, "%s", lt_target_name(&device->info.target).text);
    cli_table_add(&table, CLI_PLAIN, "%s", device->driver.text);
  }
  cli_table_finish(&table, "\n");
  for (size_t i = 0; i < machine->missing_count; i++) {
    const struct selftest_missing_device *missing = &machine->missing[i];
    cli_problem_print(missing->label, "absent",
                      (struct cli_problem){missing->reason, missing->remedy});
  }
  putchar('\n');
  fflush(stdout);
}

static void print_excerpt(const struct selftest_job *job) {
  char *lines = selftest_job_excerpt(job, SHOWN_LINES);
  for (char *rest = lines; rest && *rest;) {
    fputs("    | ", stdout);
    cli_print(CLI_PLAIN, strsep(&rest, "\n"));
    putchar('\n');
  }
  free(lines);
}

void selftest_print_job(const struct selftest_run *run, const struct selftest_job *job) {
  bool has_failed = job->outcome == SELFTEST_FAILED;
  size_t done = run->job_count - selftest_jobs_count(run, SELFTEST_NOT_RUN) -
                selftest_jobs_count(run, SELFTEST_RUNNING);
  printf("%3zu/%-3zu %-7s %-32s %6.1f s  ", done, run->job_count, job->device->label,
         job->test->name, job->child.seconds);
  cli_print(has_failed ? CLI_BAD : CLI_GOOD,
            has_failed ? "FAILED" : selftest_outcome_name(job->outcome));
  if (job->reason) {
    fputs(": ", stdout);
    cli_print(CLI_PLAIN, job->reason);
  } else if (job->cases_passed) {
    printf(" %zu case%s", job->cases_passed, job->cases_passed == 1 ? "" : "s");
    if (job->skip_count)
      printf(", and skipped %zu", job->skip_count);
  }
  putchar('\n');
  if (has_failed)
    print_excerpt(job);
  fflush(stdout);
}

void selftest_print_running(const struct selftest_job *job) {
  printf("%7s %-7s %-32s %6.1f s  still running\n", "", job->device->label, job->test->name,
         selftest_clock() - job->child.started);
  fflush(stdout);
}

/* Tests that were not run have one row for each device. */
static void print_failures(const struct selftest_run *run) {
  struct cli_table table = cli_table_start((const char *[]){"DEVICE", "FAILED", "REASON", NULL});
  const struct selftest_device *cancelled = NULL;
  for (size_t i = 0; i < run->machine->missing_count; i++) {
    cli_table_add(&table, CLI_BAD, "%s", run->machine->missing[i].label);
    cli_table_add(&table, CLI_PLAIN, "absent");
    cli_table_add(&table, CLI_PLAIN, "%s", run->machine->missing[i].reason);
  }
  for (const struct selftest_job *job = run->jobs; job < run->jobs + run->job_count; job++) {
    bool is_first_not_run = job->outcome == SELFTEST_NOT_RUN && job->device != cancelled;
    if (is_first_not_run)
      cancelled = job->device;
    else if (job->outcome != SELFTEST_FAILED)
      continue;
    cli_table_add(&table, CLI_BAD, "%s", job->device->label);
    cli_table_add(&table, CLI_PLAIN, "%s", is_first_not_run ? "not run" : job->test->name);
    cli_table_add(&table, CLI_PLAIN, "%s", job->reason);
  }
  cli_table_finish(&table, "\n");
}

void selftest_print_summary(const struct selftest_run *run) {
  print_failures(run);
  putchar('\n');
  bool has_passed = selftest_has_passed(run);
  cli_print(has_passed ? CLI_GOOD : CLI_BAD, has_passed ? "PASSED" : "FAILED");
  for (size_t i = 0; i < run->machine->device_count; i++) {
    const struct selftest_device *device = &run->machine->devices[i];
    printf("%s%s%s", i ? ", " : " on ", device->label, device->is_simulated ? " (simulated)" : "");
  }
  printf(": %zu passed, %zu skipped, %zu failed and %zu not run, in %.0f s\n",
         selftest_jobs_count(run, SELFTEST_PASSED), selftest_jobs_count(run, SELFTEST_SKIPPED),
         selftest_jobs_count(run, SELFTEST_FAILED), selftest_jobs_count(run, SELFTEST_NOT_RUN),
         selftest_clock());
  if (run->results_path && !run->has_failed_to_save) {
    fputs("The results are in ", stdout);
    cli_print(CLI_PLAIN, run->results_path);
    putchar('\n');
  }
}
