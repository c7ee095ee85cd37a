/* Puts each of the benchmark's figures beside the same work without Lighter, and its target. */
#include <stdio.h>
#include <string.h>

#include "cli/common/print.h"
#include "cli/selftest/run.h"

struct comparison {
  const struct selftest_device *device;
  const struct selftest_figure *lighter, *baseline; /* the second may be null */
  double ratio;                                     /* of their times; 0 without a baseline */
  double limit;                                     /* for the ratio, or 0 */
};

static const struct selftest_figure *find_baseline(const struct selftest_run *run,
                                                   const struct selftest_device *device,
                                                   const char *measure) {
  for (const struct selftest_job *job = run->jobs; job < run->jobs + run->job_count; job++)
    if (job->device == device && job->test->role == SELFTEST_BASELINE)
      for (size_t i = 0; i < job->figure_count; i++)
        if (!strcmp(job->figures[i].measure, measure))
          return &job->figures[i];
  return NULL;
}

static struct comparison compare(const struct selftest_run *run,
                                 const struct selftest_device *device,
                                 const struct selftest_figure *figure) {
  struct selftest_target target = {.baseline = figure->measure};
  for (size_t i = 0; i < run->plan.target_count; i++)
    if (!strcmp(run->plan.targets[i].platform, device->platform) &&
        !strcmp(run->plan.targets[i].measure, figure->measure))
      target = run->plan.targets[i];
  struct comparison result = {device, figure, find_baseline(run, device, target.baseline), 0, 0};
  if (result.baseline) {
    bool is_rate = strstr(figure->unit, "/s");
    result.ratio = figure->value / result.baseline->value;
    result.ratio = is_rate ? 1 / result.ratio : result.ratio;
    result.limit = device->is_simulated ? 0 : target.limit; /* a simulator's times mean nothing */
  }
  return result;
}

static void visit_comparisons(const struct selftest_run *run,
                              void (*visit)(const struct comparison *, void *), void *data) {
  for (const struct selftest_job *job = run->jobs; job < run->jobs + run->job_count; job++)
    for (size_t i = 0; job->test->role == SELFTEST_BENCH && i < job->figure_count; i++) {
      struct comparison comparison = compare(run, job->device, &job->figures[i]);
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

void selftest_print_figures(const struct selftest_run *run) {
  struct cli_table table = cli_table_start(
      (const char *[]){"DEVICE", "MEASURE", "LIGHTER", "BASELINE", "TIME RATIO", "TARGET", NULL});
  visit_comparisons(run, add_row, &table);
  cli_table_finish(&table, "\n");
}

/* Never the first member of its object. Zero is written as null. The tool keeps the C locale. */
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

void selftest_add_figures(const struct selftest_run *run, struct lt_json *json) {
  lt_json_open(json, "figures", '[');
  visit_comparisons(run, add_object, json);
  lt_json_close(json, ']');
}
