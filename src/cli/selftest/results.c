/* Decides whether the self-test has passed, and writes its results as JSON. docs/selftest.md
 * describes the format. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/files.h"
#include "cli/common/devices.h"
#include "cli/common/print.h"
#include "cli/selftest/run.h"

enum { FORMAT_VERSION = 1, MAX_SAVED_OUTPUT = 128 << 10 };

size_t selftest_jobs_count(const struct selftest_run *run, enum selftest_outcome outcome) {
  size_t count = 0;
  for (size_t i = 0; i < run->job_count; i++)
    count += run->jobs[i].outcome == outcome;
  return count;
}

bool selftest_has_passed(const struct selftest_run *run) {
  size_t passed = selftest_jobs_count(run, SELFTEST_PASSED);
  return run->is_complete && !run->has_failed_to_save && !run->machine->missing_count && passed &&
         passed + selftest_jobs_count(run, SELFTEST_SKIPPED) == run->job_count;
}

const char *selftest_outcome_name(enum selftest_outcome outcome) {
  static const char *const names[SELFTEST_OUTCOME_COUNT] = {"not run", "running", "passed",
                                                            "skipped", "failed"};
  return names[outcome];
}

static void add_machine(struct lt_json *json, const struct selftest_machine *machine) {
  lt_json_open(json, "devices", '[');
  for (size_t i = 0; machine && i < machine->device_count; i++) {
    const struct selftest_device *device = &machine->devices[i];
    lt_json_open(json, NULL, '{');
    lt_json_string(json, "device", device->label);
    lt_json_string(json, "name", device->info.name);
    lt_json_string(json, "uid", device->info.uid);
    lt_json_string(json, "architecture", lt_target_name(&device->info.target).text);
    lt_json_string(json, "driver", device->driver.text);
    lt_json_bool(json, "simulated", device->is_simulated);
    lt_json_close(json, '}');
  }
  lt_json_close(json, ']');
  lt_json_open(json, "absent", '[');
  for (size_t i = 0; machine && i < machine->missing_count; i++) {
    const struct selftest_missing_device *missing = &machine->missing[i];
    lt_json_open(json, NULL, '{');
    lt_json_string(json, "device", missing->label);
    cli_problem_add_json(json, (struct cli_problem){missing->reason, missing->remedy});
    lt_json_close(json, '}');
  }
  lt_json_close(json, ']');
}

static void add_job(struct lt_json *json, const struct selftest_job *job) {
  lt_json_open(json, NULL, '{');
  lt_json_string(json, "test", job->test->name);
  lt_json_string(json, "device", job->device->label);
  lt_json_string(json, "outcome", selftest_outcome_name(job->outcome));
  lt_json_string(json, "reason", job->reason);
  lt_json_decimal(json, "seconds", (uint64_t)(1000 * job->child.seconds));
  lt_json_number(json, "cases_passed", job->cases_passed);
  lt_json_open(json, "skips", '[');
  for (size_t i = 0; i < job->skip_count; i++) {
    lt_json_open(json, NULL, '{');
    lt_json_string(json, "case", job->skips[i].name);
    lt_json_string(json, "cause", job->skips[i].cause);
    lt_json_close(json, '}');
  }
  lt_json_close(json, ']');
  const char *output = job->outcome == SELFTEST_FAILED ? job->child.output : NULL;
  if (output && strlen(output) > MAX_SAVED_OUTPUT)
    output += strlen(output) - MAX_SAVED_OUTPUT;
  lt_json_string(json, "output", output);
  lt_json_close(json, '}');
}

/* Returns false with errno set on failure. */
static bool write_results(const struct selftest_run *run, int file) {
  struct utsname host;
  uname(&host);
  struct lt_json json = cli_json_start(FORMAT_VERSION);
  lt_json_string(&json, "format", "lighter-selftest");
  lt_json_string(&json, "lighter", LIGHTER_VERSION);
  lt_json_string(&json, "architectures", run->plan.architectures);
  lt_json_string(&json, "host", host.nodename);
  lt_json_string(&json, "kernel", host.release);
  lt_json_bool(&json, "complete", run->is_complete);
  lt_json_bool(&json, "passed", selftest_has_passed(run));
  lt_json_decimal(&json, "seconds", (uint64_t)(1000 * selftest_clock()));
  add_machine(&json, run->machine);
  lt_json_open(&json, "tests", '[');
  for (size_t i = 0; i < run->job_count; i++)
    add_job(&json, &run->jobs[i]);
  lt_json_close(&json, ']');
  selftest_benchmarks_add_json(run, &json);
  lt_json_close(&json, '}');
  lt_text_add(&json.text, "\n");
  cli_check_alloc(json.text.is_cut ? NULL : json.text.data);
  bool is_written = lt_file_write_open(file, json.text.data, json.text.length);
  lt_text_free(&json.text);
  return is_written;
}

/* Renames a complete file into place, so that a reader never finds a partial one. Returns false
 * with errno set on failure. */
static bool replace_file(const struct selftest_run *run) {
  mode_t mask = umask(0);
  umask(mask);
  char *temporary = cli_format("%s.XXXXXX", run->results_path);
  int file = mkostemp(temporary, O_CLOEXEC);
  bool is_saved = file >= 0 && write_results(run, file) && fchmod(file, 0666 & ~mask) == 0 &&
                  fsync(file) == 0 && rename(temporary, run->results_path) == 0;
  int cause = errno;
  if (file >= 0)
    close(file);
  if (file >= 0 && !is_saved)
    unlink(temporary);
  free(temporary);
  errno = cause;
  return is_saved;
}

void selftest_results_save(struct selftest_run *run) {
  bool is_due = run->results_stream >= 0 && run->is_complete;
  bool is_saved =
      run->results_path ? replace_file(run) : !is_due || write_results(run, run->results_stream);
  if (!is_saved && !run->has_failed_to_save)
    run->has_failed_to_save = cli_fail(CLI_FAILED, "cannot save the results: %s", strerror(errno));
}

static bool is_standard_output(const struct stat *file) {
  struct stat output;
  return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == file->st_dev &&
         output.st_ino == file->st_ino && !S_ISCHR(file->st_mode);
}

/* Returns false with errno set on failure. */
static bool open_destination(struct selftest_run *run, const char *name) {
  struct stat status;
  bool exists = stat(name, &status) == 0;
  if (!strcmp(name, "-") || (exists && is_standard_output(&status))) {
    run->results_stream = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return run->results_stream >= 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
  }
  if (exists && !S_ISREG(status.st_mode)) {
    /* O_NONBLOCK makes a pipe with no reader an error, where open would otherwise wait. */
    run->results_stream = open(name, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    return run->results_stream >= 0 && fcntl(run->results_stream, F_SETFL, 0) == 0;
  }
  if (exists && access(name, W_OK) != 0)
    return false;
  /* Links are resolved, so that a save replaces the file and not the link to it. */
  run->results_path = exists ? realpath(name, NULL) : cli_format("%s", name);
  return run->results_path && replace_file(run);
}

lt_status selftest_results_open(struct selftest_run *run, const char *typed) {
  /* A shell does not expand the tilde in --json=~/file. */
  const char *home = getenv("HOME");
  bool is_in_home = home && !strncmp(typed, "~/", 2);
  char *name = cli_format("%s%s", is_in_home ? home : "", typed + is_in_home);
  run->results_stream = -1;
  lt_status error = NULL;
  if (!open_destination(run, name)) {
    error = lt_fail(LT_ERR_HOST_IO, "%s", strerror(errno));
    free(run->results_path);
    run->results_path = NULL;
  }
  free(name);
  return error;
}
