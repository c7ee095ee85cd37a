/* Gives a test's program its arguments and its environment. Everything except selftest_job_start
 * runs in the child, which is about to exec and so frees nothing. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/common/util.h"
#include "cli/selftest/job.h"

/* NOLINTBEGIN(clang-analyzer-unix.Malloc) */

enum { SIMULATOR_SLOWDOWN = 5 };

struct start {
  const struct selftest_job *job;
  const struct selftest_machine *machine;
};

/* Unsets the variables that the tests expect at their defaults. Those for drivers are kept. */
static void clear_settings(void) {
  static const char *const prefixes[] = {"LIGHTER_", "OMP_",    "OMPX_", "KMP_",   "LIBOMPTARGET_",
                                         "OFFLOAD_", "CMOCKA_", "TEST_", "BENCH_", "PTXAS="};
  for (char **entry = environ; entry && *entry;) {
    size_t i = 0;
    while (i < LT_COUNT(prefixes) && strncmp(*entry, prefixes[i], strlen(prefixes[i])) != 0)
      i++;
    if (i == LT_COUNT(prefixes) || !strchr(*entry, '=')) {
      entry++;
      continue;
    }
    unsetenv(cli_format("%.*s", (int)strcspn(*entry, "="), *entry));
    entry = environ;
  }
}

/* Keeps the user's entries in LD_LIBRARY_PATH, which may be the only way to find the driver. */
static void add_library_folders(bool needs_spare) {
  const char *own = getenv("LD_LIBRARY_PATH"), *kit = cli_prefix();
  struct lt_text path = {0};
  lt_text_add(&path, "%s/lib/lighter:%s/lib/support", kit, kit);
  if (own && *own)
    lt_text_add(&path, ":%s", own);
  if (needs_spare)
    lt_text_add(&path, ":%s/lib/spare", kit);
  cli_setenv("LD_LIBRARY_PATH", lt_text_get(&path));
}

/* Returns the driver's name for GPU `index`, when its list of visible devices is `visible` or
 * unset. */
static char *driver_name_of(const char *visible, unsigned index) {
  if (!visible)
    return cli_format("%u", index);
  for (; index > 0 && strchr(visible, ','); index--)
    visible = strchr(visible, ',') + 1;
  return cli_format("%.*s", (int)strcspn(visible, ","), visible);
}

/* Returns the next GPU under test with the same processor, wrapping at the end, or null. */
static const struct selftest_device *find_peer(const struct selftest_machine *machine,
                                               const struct selftest_device *device) {
  size_t position = (size_t)(device - machine->devices);
  for (size_t step = 1; step < machine->device_count; step++) {
    const struct selftest_device *other =
        &machine->devices[(position + step) % machine->device_count];
    if (!strcmp(other->platform, device->platform) &&
        other->info.target.processor == device->info.target.processor)
      return other;
  }
  return NULL;
}

/* Uses the driver's own variable, so that the GPUs are also hidden from tests that
 * bypass Lighter. */
static void hide_other_gpus(const struct start *start) {
  const struct selftest_device *device = start->job->device;
  const char *variable = device->vendor->visible_devices;
  if (!variable)
    return;
  const char *visible = getenv(variable);
  const char *list = driver_name_of(visible, device->index);
  const struct selftest_device *peer = find_peer(start->machine, device);
  if (peer && start->job->test->role == SELFTEST_ALONE)
    list = cli_format("%s,%s", list, driver_name_of(visible, peer->index));
  cli_setenv(variable, list);
}

/* Replaces the placeholders, such as {kit}, in an argument or a setting from the plan. */
static char *expand(const char *argument, const struct selftest_device *device) {
  struct lt_name processor = lt_target_name(&device->info.target);
  processor.text[strcspn(processor.text, ":")] = '\0';
  const char *const placeholders[][2] = {
      {"{kit}", cli_prefix()},
      {"{tests}", cli_format("%s/" SELFTEST_FOLDER, cli_prefix())},
      {"{processor}", processor.text},
      {"{uid}", device->info.uid}};
  struct lt_text text = {0};
  while (*argument) {
    size_t i = 0;
    while (i < LT_COUNT(placeholders) &&
           strncmp(argument, placeholders[i][0], strlen(placeholders[i][0])) != 0)
      i++;
    if (i < LT_COUNT(placeholders)) {
      lt_text_add(&text, "%s", placeholders[i][1]);
      argument += strlen(placeholders[i][0]);
    } else {
      lt_text_add(&text, "%c", *argument++);
    }
  }
  return cli_format("%s", lt_text_get(&text));
}

static void execute(const void *argument) {
  const struct start *start = argument;
  const struct selftest_test *test = start->job->test;
  const struct selftest_device *device = start->job->device;
  clear_settings();
  add_library_folders(start->machine->needs_spare_library);
  hide_other_gpus(start);
  cli_setenv("LIGHTER_DEVICES", device->platform);
  cli_setenv("OMP_TARGET_OFFLOAD", "mandatory");
  if (device->is_simulated)
    cli_setenv("BENCH_TRIAL", "1"); /* shrinks the benchmark to sizes that a simulator can finish */
  for (size_t i = 0; i < test->settings.count; i++)
    putenv(expand(test->settings.items[i], device));

  char **argv = (char **)cli_check_alloc(calloc(test->command.count + 1, sizeof *argv));
  for (size_t i = 0; i < test->command.count; i++)
    argv[i] = expand(test->command.items[i], device);
  execv(argv[0],
        argv); /* NOLINT(clang-analyzer-core.NonNullParamChecker): a plan has no empty command */
  _exit(cli_fail(CLI_CANNOT_RUN, "cannot run '%s': %s", argv[0], strerror(errno)));
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */

void selftest_job_start(struct selftest_job *job, const struct selftest_machine *machine) {
  double seconds = job->test->seconds * (job->device->is_simulated ? SIMULATOR_SLOWDOWN : 1);
  job->outcome = SELFTEST_RUNNING;
  selftest_child_start(&job->child, seconds, execute, &(struct start){job, machine});
}
