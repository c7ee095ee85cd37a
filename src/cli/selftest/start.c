/* Gives a test's program its arguments and its environment. All but selftest_job_start runs in the
 * child, which is about to exec and so frees nothing. */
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

static void set(const char *variable, const char *value) {
  if (setenv(variable, value, 1) != 0)
    cli_allocated(NULL);
}

/* The tests expect these at their defaults. What concerns a driver, or finding one, is kept. */
static void forget_settings(void) {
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

/* A site's own entries may be all that leads to the driver. */
static void add_library_folders(bool needs_spare) {
  const char *own = getenv("LD_LIBRARY_PATH"), *kit = cli_prefix();
  struct lt_text path = {0};
  lt_text_add(&path, "%s/lib/lighter:%s/lib/support", kit, kit);
  if (own && *own)
    lt_text_add(&path, ":%s", own);
  if (needs_spare)
    lt_text_add(&path, ":%s/lib/spare", kit);
  set("LD_LIBRARY_PATH", lt_text_get(&path));
}

/* What the driver calls the GPU that has this index among those that `visible` lets it see. */
static char *driver_name_of(const char *visible, unsigned index) {
  if (!visible)
    return cli_format("%u", index);
  for (; index > 0 && strchr(visible, ','); index--)
    visible = strchr(visible, ',') + 1;
  return cli_format("%.*s", (int)strcspn(visible, ","), visible);
}

/* The next GPU of the same kind that is under test, going round; or null. */
static const struct selftest_device *find_peer(const struct selftest_machine *machine,
                                               const struct selftest_device *device) {
  size_t place = (size_t)(device - machine->devices);
  for (size_t step = 1; step < machine->device_count; step++) {
    const struct selftest_device *other = &machine->devices[(place + step) % machine->device_count];
    if (!strcmp(other->platform, device->platform) &&
        other->info.target.processor == device->info.target.processor)
      return other;
  }
  return NULL;
}

/* It is done in the driver, so that it holds for tests that bypass Lighter too. */
static void hide_other_gpus(const struct start *start) {
  static const char *const variables[] = {[LT_FAMILY_NVIDIA] = "CUDA_VISIBLE_DEVICES",
                                          [LT_FAMILY_AMD] = "ROCR_VISIBLE_DEVICES"};
  const struct selftest_device *device = start->job->device;
  const char *variable = variables[device->info.target.family];
  if (!variable)
    return;
  const char *visible = getenv(variable);
  const char *list = driver_name_of(visible, device->index);
  const struct selftest_device *peer = find_peer(start->machine, device);
  if (peer && start->job->test->role == SELFTEST_ALONE)
    list = cli_format("%s,%s", list, driver_name_of(visible, peer->index));
  set(variable, list);
}

static char *expand(const char *word, const struct selftest_device *device) {
  struct lt_name processor = lt_target_name(&device->info.target);
  processor.text[strcspn(processor.text, ":")] = '\0';
  const char *const meanings[][2] = {{"{kit}", cli_prefix()},
                                     {"{tests}", cli_format("%s/" SELFTEST_FOLDER, cli_prefix())},
                                     {"{processor}", processor.text},
                                     {"{uid}", device->info.uid}};
  struct lt_text text = {0};
  while (*word) {
    size_t i = 0;
    while (i < LT_COUNT(meanings) && strncmp(word, meanings[i][0], strlen(meanings[i][0])) != 0)
      i++;
    if (i < LT_COUNT(meanings)) {
      lt_text_add(&text, "%s", meanings[i][1]);
      word += strlen(meanings[i][0]);
    } else {
      lt_text_add(&text, "%c", *word++);
    }
  }
  return cli_format("%s", lt_text_get(&text));
}

static void execute(const void *argument) {
  const struct start *start = argument;
  const struct selftest_test *test = start->job->test;
  const struct selftest_device *device = start->job->device;
  forget_settings();
  add_library_folders(start->machine->lacks_spare_library);
  hide_other_gpus(start);
  set("LIGHTER_DEVICES", device->platform);
  set("OMP_TARGET_OFFLOAD", "mandatory");
  if (device->is_simulated)
    set("BENCH_TRIAL", "1"); /* cuts the benchmark down to sizes that a simulator gets through */
  for (size_t i = 0; i < test->settings.count; i++)
    putenv(expand(test->settings.all[i], device));

  char **words = (char **)cli_allocated(calloc(test->command.count + 1, sizeof *words));
  for (size_t i = 0; i < test->command.count; i++)
    words[i] = expand(test->command.all[i], device);
  execv(words[0],
        words); /* NOLINT(clang-analyzer-core.NonNullParamChecker): a plan has no empty command */
  _exit(cli_fail(CLI_CANNOT_RUN, "cannot run '%s': %s", words[0], strerror(errno)));
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */

void selftest_job_start(struct selftest_job *job, const struct selftest_machine *machine) {
  double seconds = job->test->seconds * (job->device->is_simulated ? SIMULATOR_SLOWDOWN : 1);
  job->outcome = SELFTEST_RUNNING;
  selftest_child_start(&job->child, seconds, execute, &(struct start){job, machine});
}
