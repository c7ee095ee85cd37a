/* Implements `lighter selftest`. It reads the options and the kit's plan, and makes a job for each
 * test on each device. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/files.h"
#include "cli/commands.h"
#include "cli/common/options.h"
#include "cli/selftest/run.h"
#include "core/device/selector.h"

enum { DEVICES, BENCH, JSON, ONLY, TIME_LIMIT, OPTION_COUNT };
enum { DEFAULT_SECONDS = 8 * 60 };
#define DEFAULT_RESULTS "lighter-selftest.json"

static struct selftest_run run;

static int read_plan(void) {
  struct lt_path path = lt_path("%s/" SELFTEST_PLAN, cli_prefix());
  if (access(path.text, F_OK) != 0)
    return cli_fail(CLI_FAILED,
                    "the tests are in a kit, and this copy of Lighter is not one\n"
                    "  In Lighter's sources, `make kit` makes build/lighter-kit-*.tar.xz. Unpack "
                    "that on the\n  machine to be tested, and run its bin/lighter selftest.");
  if (strpbrk(cli_prefix(), ":;"))
    return cli_fail(CLI_FAILED, "the loader cannot use a path with ':' or ';'; move '%s'",
                    cli_prefix());
  lt_status error = selftest_plan_read(path.text, &run.plan);
  return error ? cli_fail(CLI_FAILED, "the kit is damaged; unpack it again: '%s': %s", path.text,
                          error->text)
               : 0;
}

/* A bad selection is refused here, since the runtime would only warn and then use every device. */
static int choose_devices(const char *option) {
  const char *text = option ? option : getenv("LIGHTER_DEVICES");
  lt_status error = lt_selector_parse(text, 0, &(struct lt_selector){0});
  if (error)
    return cli_fail(CLI_USAGE_ERROR, "%s '%s': %s", option ? "--devices" : "LIGHTER_DEVICES", text,
                    error->text);
  if (option)
    cli_setenv("LIGHTER_DEVICES", option);
  return 0;
}

static int open_results(const char *option) {
  lt_status error = selftest_results_open(&run, option ? option : DEFAULT_RESULTS);
  if (error && option)
    return cli_fail(CLI_USAGE_ERROR, "--json: cannot write '%s': %s", option, error->text);
  if (error)
    cli_fail(0, "warning: cannot write " DEFAULT_RESULTS " here: %s; --json names another file",
             error->text);
  return 0;
}

static bool is_chosen(const struct selftest_test *test, const struct cli_option *options) {
  const char *pattern = options[ONLY].value;
  return (options[BENCH].value || !selftest_is_benchmark(test)) &&
         (!pattern || fnmatch(pattern, test->name, 0) == 0);
}

static void add_jobs(struct selftest_device *device, const struct cli_option *options) {
  for (size_t i = 0; i < run.plan.test_count; i++) {
    const struct selftest_test *test = &run.plan.tests[i];
    if (!selftest_strings_contain(&test->platforms, device->platform) ||
        (test->role != SELFTEST_PROBE && !is_chosen(test, options)))
      continue;
    run.jobs = cli_check_alloc(lt_array_grow(run.jobs, run.job_count, sizeof *run.jobs));
    run.jobs[run.job_count++] = (struct selftest_job){.test = test, .device = device};
  }
}

static int check_pattern(const struct cli_option *options) {
  for (size_t i = 0; i < run.plan.test_count; i++)
    if (is_chosen(&run.plan.tests[i], options))
      return 0;
  return cli_fail(CLI_USAGE_ERROR, "--only '%s' matches no test; an example is 'openmp.*'%s",
                  options[ONLY].value, options[BENCH].value ? "" : ", and 'bench.*' needs --bench");
}

static int test_machine(const struct cli_option *options) {
  printf("Lighter " LIGHTER_VERSION ", with tests for %s\n", run.plan.architectures);
  run.machine = selftest_machine_find(run.plan.spare_library);
  for (size_t i = 0; i < run.machine->device_count; i++)
    add_jobs(&run.machine->devices[i], options);
  selftest_print_machine(&run);
  selftest_jobs_run(&run);
  run.is_complete = true;
  selftest_results_save(&run);
  selftest_benchmarks_print(&run);
  selftest_print_summary(&run);
  return selftest_has_passed(&run) ? 0 : CLI_FAILED;
}

int cli_selftest(int argc, char **argv) {
  struct cli_option options[OPTION_COUNT] = {
      [DEVICES] = {"--devices", "SPEC",
                   .help = "Test these, which must be there: cuda  cuda:1,cpu  '!hsa'"},
      [BENCH] = {"--bench", .help = "Add the benchmark, beside the bare driver"},
      [JSON] = {"--json", "FILE", .help = "Save the results there, not in " DEFAULT_RESULTS},
      [ONLY] = {"--only", "PATTERN", .help = "Run only the tests that match, such as 'openmp.*'"},
      [TIME_LIMIT] = {"--time-limit", "S", .help = "End within that many seconds, not 480"},
  };
  const struct cli_syntax syntax = {
      .operands = "",
      .about = "Tests Lighter on this machine's devices and drivers. It works in a kit, which\n"
               "`make kit` builds from Lighter's sources, and needs no compiler or network. It\n"
               "fails if a test does, if a device is absent, or if a test skips without cause.",
      .example = "bin/lighter selftest --devices cuda --bench --json \"$(hostname).json\"",
      .options = options,
      .option_count = OPTION_COUNT};
  int operands = cli_options_parse(&syntax, argc, argv);
  if (operands < 0)
    return 0;
  if (operands > 0)
    return cli_fail(CLI_USAGE_ERROR,
                    "selftest takes only options, and not '%s'; see `lighter "
                    "selftest --help`",
                    argv[1]);
  double seconds = DEFAULT_SECONDS;
  if (options[TIME_LIMIT].value && !selftest_parse_seconds(options[TIME_LIMIT].value, &seconds))
    return cli_fail(CLI_USAGE_ERROR, "--time-limit takes a number of seconds, not '%s'",
                    options[TIME_LIMIT].value);
  selftest_children_begin(seconds);
  int status = choose_devices(options[DEVICES].value);
  if (!status)
    status = read_plan();
  if (!status && options[ONLY].value)
    status = check_pattern(options);
  if (!status)
    status = open_results(options[JSON].value);
  return status ? status : test_machine(options);
}
