/* Decides a test's outcome from how it ended and what it printed. These lines count:
 *
 *   [ RUN      ] NAME     cmocka starts a case, and ends it with OK, FAILED or SKIPPED
 *   skipped: CAUSE        the case that is running skips, or else the whole test
 *   simulated             from a probe: the device is not real
 *   MEASURE VALUE UNIT    from a benchmark
 *
 * A probe that fails gives the reason in its last line. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "cli/common/util.h"
#include "cli/selftest/job.h"

enum { STATUS_SKIPPED = 77, MAX_AVERAGE_LINE_LENGTH = 400 };

struct parser {
  const char *text;
  const char *running, *first_failed; /* names of cases, or null */
};

char *selftest_job_excerpt(const struct selftest_job *job, unsigned lines) {
  const char *start = job->child.output, *end = start + job->length_to_failure, *at = end;
  start = end - lt_min(job->length_to_failure, (size_t)lines * MAX_AVERAGE_LINE_LENGTH);
  for (; at > start; at--)
    if (at[-1] == '\n' && at != end && --lines == 0)
      break;
  return cli_format("%.*s", (int)(end - at), at);
}

static const char *skip_prefix(const char *line, const char *start) {
  return strncmp(line, start, strlen(start)) ? NULL : line + strlen(start);
}

static void add_skip(struct selftest_job *job, const char *name, const char *cause) {
  job->skips = cli_check_alloc(lt_array_grow(job->skips, job->skip_count, sizeof *job->skips));
  job->skips[job->skip_count++] = (struct selftest_skip){name ? cli_format("%s", name) : NULL,
                                                         cause ? cli_format("%s", cause) : NULL};
}

static void read_measurement(struct selftest_job *job, const char *line) {
  struct selftest_measurement measurement;
  char value[32], surplus, *end;
  if (sscanf(line, "%63s %31s %15s %c", measurement.measure, value, measurement.unit, &surplus) !=
      3)
    return;
  measurement.value = strtod(value, &end);
  if (*end || !isfinite(measurement.value) || measurement.value <= 0)
    return;
  job->measurements =
      cli_check_alloc(lt_array_grow(job->measurements, job->measurement_count, sizeof measurement));
  job->measurements[job->measurement_count++] = measurement;
}

/* cmocka's summary names failed and skipped cases again, so those lines count only inside
 * a case. */
static void read_line(struct selftest_job *job, const char *line, struct parser *parser) {
  const char *started = skip_prefix(line, "[ RUN      ] "), *cause = skip_prefix(line, "skipped: ");
  const char *running = parser->running;
  parser->running = NULL;
  if (running && !parser->first_failed && (started || strstr(line, "[  FAILED  ] "))) {
    parser->first_failed = running; /* a case with no result line crashed its process */
    job->length_to_failure = (size_t)(line - parser->text);
  }
  if (started)
    parser->running = started;
  else if (cause)
    add_skip(job, running, cause);
  else if (running && strstr(line, "[  SKIPPED ] "))
    add_skip(job, running, NULL);
  else if (running && strstr(line, "[       OK ] "))
    job->cases_passed++;
  else if (!strstr(line, "[  FAILED  ] "))
    parser->running = running;

  if (job->test->role == SELFTEST_PROBE && !strcmp(line, "simulated"))
    job->device->is_simulated = true;
  if (selftest_is_benchmark(job->test))
    read_measurement(job, line);
}

static char *find_bad_skip(const struct selftest_job *job) {
  for (size_t i = 0; i < job->skip_count; i++) {
    const struct selftest_skip *skip = &job->skips[i];
    const char *subject = skip->name ? skip->name : "it";
    if (!skip->cause)
      return cli_format("%s skipped, and gave no cause", subject);
    if (!selftest_strings_contain(&job->test->accepted_skips, skip->cause))
      return cli_format("%s skipped, for a cause that is not accepted: %s", subject, skip->cause);
  }
  return NULL;
}

static char *find_failure(const struct selftest_job *job, const struct parser *parser) {
  const struct selftest_child *child = &job->child;
  const char *in = parser->running ? ", in " : "", *name = *in ? parser->running : "";
  if (child->failure)
    return cli_format("%s%s%s", child->failure, in, name);
  if (parser->first_failed)
    return cli_format("%s failed", parser->first_failed);
  if (job->test->role == SELFTEST_PROBE && child->status && *child->output) {
    char *last_line = selftest_job_excerpt(job, 1);
    last_line[strcspn(last_line, "\n")] = '\0';
    return last_line;
  }
  if (parser->running || (child->status && child->status != STATUS_SKIPPED))
    return cli_format("it ended with status %d%s%s", child->status, in, name);
  char *bad_skip = find_bad_skip(job);
  if (bad_skip || child->status == STATUS_SKIPPED)
    return bad_skip;
  for (size_t i = 0; i < job->test->expected_text.count; i++)
    if (!strstr(child->output, job->test->expected_text.items[i]))
      return cli_format("it did not print \"%s\"", job->test->expected_text.items[i]);
  if (selftest_is_benchmark(job->test) && !job->measurement_count)
    return cli_format("it printed no figure");
  return NULL;
}

void selftest_job_read_outcome(struct selftest_job *job) {
  char *lines = cli_format("%s", job->child.output);
  struct parser parser = {.text = lines};
  job->length_to_failure = strlen(lines);
  for (char *rest = lines; rest;)
    read_line(job, strsep(&rest, "\n"), &parser);
  bool exited_as_skipped = job->child.status == STATUS_SKIPPED;
  if (exited_as_skipped && !job->skip_count)
    add_skip(job, NULL, NULL);

  job->reason = find_failure(job, &parser);
  job->outcome = job->reason ? SELFTEST_FAILED : SELFTEST_PASSED;
  if (!job->reason && job->skip_count && (exited_as_skipped || !job->cases_passed)) {
    job->outcome = SELFTEST_SKIPPED;
    job->reason = cli_format("%s", job->skips[job->skip_count - 1].cause);
  }
  if (job->outcome != SELFTEST_PASSED)
    job->measurement_count = 0; /* the times of a wrong answer mean nothing */
  free(lines);
}
