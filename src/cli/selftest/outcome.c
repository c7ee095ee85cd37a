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

enum { STATUS_SKIPPED = 77, LONGEST_AVERAGE_LINE = 400 };

struct reading {
  const char *text;
  const char *running, *first_failed; /* names of cases, or null */
};

char *selftest_output_excerpt(const struct selftest_job *job, unsigned lines) {
  const char *start = job->child.output, *end = start + job->length_to_failure, *at = end;
  start = end - lt_min(job->length_to_failure, (size_t)lines * LONGEST_AVERAGE_LINE);
  for (; at > start; at--)
    if (at[-1] == '\n' && at != end && --lines == 0)
      break;
  return cli_format("%.*s", (int)(end - at), at);
}

static const char *after(const char *line, const char *start) {
  return strncmp(line, start, strlen(start)) ? NULL : line + strlen(start);
}

static void add_skip(struct selftest_job *job, const char *name, const char *cause) {
  job->skips = cli_allocated(lt_make_room(job->skips, job->skip_count, sizeof *job->skips));
  job->skips[job->skip_count++] = (struct selftest_skip){name ? cli_format("%s", name) : NULL,
                                                         cause ? cli_format("%s", cause) : NULL};
}

static void read_figure(struct selftest_job *job, const char *line) {
  struct selftest_figure figure;
  char value[32], surplus, *end;
  if (sscanf(line, "%63s %31s %15s %c", figure.measure, value, figure.unit, &surplus) != 3)
    return;
  figure.value = strtod(value, &end);
  if (*end || !isfinite(figure.value) || figure.value <= 0)
    return;
  job->figures = cli_allocated(lt_make_room(job->figures, job->figure_count, sizeof figure));
  job->figures[job->figure_count++] = figure;
}

/* cmocka names failed and skipped cases again in its summary, when none is running. */
static void read_line(struct selftest_job *job, const char *line, struct reading *reading) {
  const char *started = after(line, "[ RUN      ] "), *cause = after(line, "skipped: ");
  const char *running = reading->running;
  reading->running = NULL;
  if (running && !reading->first_failed && (started || strstr(line, "[  FAILED  ] "))) {
    reading->first_failed = running; /* one that never ends took its own process down */
    job->length_to_failure = (size_t)(line - reading->text);
  }
  if (started)
    reading->running = started;
  else if (cause)
    add_skip(job, running, cause);
  else if (running && strstr(line, "[  SKIPPED ] "))
    add_skip(job, running, NULL);
  else if (running && strstr(line, "[       OK ] "))
    job->cases_passed++;
  else if (!strstr(line, "[  FAILED  ] "))
    reading->running = running;

  if (job->test->role == SELFTEST_PROBE && !strcmp(line, "simulated"))
    job->device->is_simulated = true;
  if (selftest_is_benchmark(job->test))
    read_figure(job, line);
}

static char *find_bad_skip(const struct selftest_job *job) {
  for (size_t i = 0; i < job->skip_count; i++) {
    const struct selftest_skip *skip = &job->skips[i];
    const char *subject = skip->name ? skip->name : "it";
    if (!skip->cause)
      return cli_format("%s skipped, and gave no cause", subject);
    if (!selftest_words_have(&job->test->accepted_skips, skip->cause))
      return cli_format("%s skipped, for a cause that is not accepted: %s", subject, skip->cause);
  }
  return NULL;
}

static char *find_failure(const struct selftest_job *job, const struct reading *reading) {
  const struct selftest_child *child = &job->child;
  const char *in = reading->running ? ", in " : "", *name = *in ? reading->running : "";
  if (child->failure)
    return cli_format("%s%s%s", child->failure, in, name);
  if (reading->first_failed)
    return cli_format("%s failed", reading->first_failed);
  if (job->test->role == SELFTEST_PROBE && child->status && *child->output) {
    char *last_line = selftest_output_excerpt(job, 1);
    last_line[strcspn(last_line, "\n")] = '\0';
    return last_line;
  }
  if (reading->running || (child->status && child->status != STATUS_SKIPPED))
    return cli_format("it ended with status %d%s%s", child->status, in, name);
  char *bad_skip = find_bad_skip(job);
  if (bad_skip || child->status == STATUS_SKIPPED)
    return bad_skip;
  for (size_t i = 0; i < job->test->expected_text.count; i++)
    if (!strstr(child->output, job->test->expected_text.all[i]))
      return cli_format("it did not print \"%s\"", job->test->expected_text.all[i]);
  if (selftest_is_benchmark(job->test) && !job->figure_count)
    return cli_format("it printed no figure");
  return NULL;
}

void selftest_job_judge(struct selftest_job *job) {
  char *lines = cli_format("%s", job->child.output);
  struct reading reading = {.text = lines};
  job->length_to_failure = strlen(lines);
  for (char *rest = lines; rest;)
    read_line(job, strsep(&rest, "\n"), &reading);
  bool exited_as_skipped = job->child.status == STATUS_SKIPPED;
  if (exited_as_skipped && !job->skip_count)
    add_skip(job, NULL, NULL);

  job->reason = find_failure(job, &reading);
  job->outcome = job->reason ? SELFTEST_FAILED : SELFTEST_PASSED;
  if (!job->reason && job->skip_count && (exited_as_skipped || !job->cases_passed)) {
    job->outcome = SELFTEST_SKIPPED;
    job->reason = cli_format("%s", job->skips[job->skip_count - 1].cause);
  }
  if (job->outcome != SELFTEST_PASSED)
    job->figure_count = 0; /* a wrong answer spoils its times too */
  free(lines);
}
