/* Compares each of Lighter's benchmark results with the same work without Lighter, and with the
 * plan's goal. Reports the comparisons as a table and as JSON. */
#include <stdio.h>
#include <string.h>

#include "cli/common/print.h"
#include "cli/selftest/run.h"

struct comparison {
  const struct selftest_device *device;
  const struct selftest_measurement *lighter, *baseline; /* the second may be null */
  double ratio;                                          /* of their times; 0 without a baseline */
  double limit;                                          /* for the ratio, or 0 */
};

static const struct selftest_measurement *find_baseline(const struct selftest_run *run,
                                                        const struct selftest_device *device,
                                                        const char *measure) {
  for (const struct selftest_job *job = run->jobs; job < run->jobs + run->job_count; job++)
    if (job->device == device && job->test->role == SELFTEST_BASELINE)
      for (size_t i = 0; i < job->measurement_count; i++)
        if (!strcmp(job->measurements[i].measure, measure))
          return &job->measurements[i];
  return NULL;
}

static struct comparison compare(const struct selftest_run *run,
                                 const struct selftest_device *device,
                                 const struct selftest_measurement *measurement) {
  struct selftest_goal goal = {.baseline = measurement->measure};
  for (size_t i = 0; i < run->plan.goal_count; i++)
    if (!strcmp(run->plan.goals[i].platform, device->platform) &&
        !strcmp(run->plan.goals[i].measure, measurement->measure))
      goal = run->plan.goals[i];
  struct comparison result = {device, measurement, find_baseline(run, device, goal.baseline), 0, 0};
  if (result.baseline) {
    bool is_rate = strstr(measurement->unit, "/s");
    result.ratio = measurement->value / result.baseline->value;
    result.ratio = is_rate ? 1 / result.ratio : result.ratio;
    result.limit = device->is_simulated ? 0 : goal.limit; /* a simulator's times mean nothing */
  }
  return result;
}

static void visit_comparisons(const struct selftest_run *run,
                              void (*visit)(const struct comparison *, void *), void *data) {
  for (const struct selftest_job *job = run->jobs; job < run->jobs + run->job_count; job++)
    for (size_t i = 0; job->test->role == SELFTEST_BENCH && i < job->measurement_count; i++) {
      struct comparison comparison = compare(run, job->device, &job->measurements[i]);
      visit(&comparison, data);
    }
}

static void add_row(const struct comparison *row, void *table) {
  cli_table_add(table, CLI_PLAIN, "%s%s", row->device->label,
                row->device->is_simulated ? " (simulated)" : "");
  cli_table_add(table, CLI_PLAIN, "%s", row->lighter->measure);
  cli_table_add(table, CLI_PLAIN, "%.4g %s", row->lighter->value, row->lighter->unit);
  if (row->baseline) {
    cli_table_add(table, CLI_PLAIN, "%.4g %s", row->baseline->value, row->baseline->unit);
    cli_table_add(table, CLI_PLAIN, "%.3g", row->ratio);
  } else {
    cli_table_add(table, CLI_PLAIN, "%s", "");
    cli_table_add(table, CLI_PLAIN, "%s", "");
  }
  bool is_met = row->ratio <= row->limit;
  if (row->limit > 0)
    cli_table_add(table, is_met ? CLI_GOOD : CLI_BAD, "%.3g, %s", row->limit,
                  is_met ? "met" : "missed");
  else
    cli_table_add(table, CLI_PLAIN, "%s", "");
}

void selftest_benchmarks_print(const struct selftest_run *run) {
  struct cli_table table = cli_table_start(
      (const char *[]){"DEVICE", "MEASURE", "LIGHTER", "BASELINE", "TIME RATIO", "TARGET", NULL});
  visit_comparisons(run, add_row, &table);
  cli_table_finish(&table, "\n");
}

/* Adds a number, or null for zero. It always writes a comma first, so it cannot add the first
 * member of an object. The decimal point is right because the tool keeps the C locale. */
static void add_real(struct lt_json *json, const char *key, double value) {
  if (value > 0)
    lt_text_add(&json->text, ",\"%s\":%.6g", key, value);
  else
    lt_json_string(json, key, NULL);
}

static void add_object(const struct comparison *row, void *json) {
  lt_json_open(json, NULL, '{');
  lt_json_string(json, "device", row->device->label);
  lt_json_string(json, "measure", row->lighter->measure);
  lt_json_string(json, "unit", row->lighter->unit);
  add_real(json, "lighter", row->lighter->value);
  add_real(json, "baseline", row->baseline ? row->baseline->value : 0);
  add_real(json, "ratio", row->ratio);
  add_real(json, "target", row->limit);
  lt_json_close(json, '}');
}

void selftest_benchmarks_add_json(const struct selftest_run *run, struct lt_json *json) {
  lt_json_open(json, "figures", '[');
  visit_comparisons(run, add_object, json);
  lt_json_close(json, ']');
}
