/* Lists the devices to test, and those that are missing. A child process does the work, and writes
 * the lists into memory that it shares with the tool. */
#include "cli/selftest/machine.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/common/devices.h"
#include "cli/common/util.h"
#include "cli/selftest/child.h"
#include "core/device/selector.h"

enum { SECONDS_TO_START_DRIVERS = 90 };

#define COPY_TEXT(array, text) snprintf(array, sizeof(array), "%s", text)

static struct selftest_machine *machine;

static void add_missing(const char *label, struct cli_problem problem) {
  for (size_t i = 0; i < machine->missing_count; i++)
    if (!strcmp(machine->missing[i].label, label))
      return;
  if (machine->missing_count == LT_MAX_DEVICES)
    return;
  struct selftest_missing_device *missing = &machine->missing[machine->missing_count++];
  COPY_TEXT(missing->label, label);
  COPY_TEXT(missing->reason, problem.reason);
  COPY_TEXT(missing->remedy, problem.remedy);
}

static bool has_kernel_driver(const struct lt_platform *platform) {
  const char *file = platform->vendor->device_file;
  return file && access(file, F_OK) == 0;
}

static void check_term(const struct lt_selector *selector, const struct lt_selector_term *term) {
  struct lt_platform *platform = lt_platform_at(term->platform);
  const char *name = platform->backend->name;
  if (term->excludes || !lt_selector_admits_platform(selector, term->platform))
    return;
  if (lt_platform_start(platform) || !platform->device_count) {
    if (!selector->includes_by_default || has_kernel_driver(platform))
      add_missing(name, cli_platform_problem(platform));
    return;
  }
  if (term->device >= (int)platform->device_count) {
    char label[24], reason[64];
    snprintf(label, sizeof label, "%s:%d", name, term->device);
    snprintf(reason, sizeof reason, "that platform has %u device%s", platform->device_count,
             platform->device_count == 1 ? "" : "s");
    add_missing(label, (struct cli_problem){reason, "see `lighter info`; numbers start at 0"});
  }
  for (unsigned i = 0; i < platform->device_count; i++) {
    const struct lt_device *device = &platform->devices[i];
    if (device->defect &&
        lt_selector_find_term(selector, term->platform, i, platform->device_count))
      add_missing(device->label, cli_device_problem(device));
  }
}

static bool add_device(struct lt_device *device, void *unused) {
  (void)unused;
  struct selftest_device *added = &machine->devices[machine->device_count];
  COPY_TEXT(added->label, device->label);
  COPY_TEXT(added->platform, device->backend->name);
  added->vendor = device->vendor;
  added->index = device->index;
  added->info = device->info;
  added->driver = device->platform->version;
  machine->device_count++;
  return true;
}

static void list_devices(const void *spare_library) {
  machine->needs_spare_library = spare_library && !dlopen(spare_library, RTLD_LAZY);
  const struct lt_settings *settings = lt_settings();
  struct lt_selector selector;
  unsigned rank = settings->local_rank == LT_UNSET ? 0 : (unsigned)settings->local_rank;
  if (lt_selector_parse(settings->devices, rank, &selector))
    exit(CLI_USAGE_ERROR);
  lt_devices_visit(LT_ALL_FAMILIES, add_device, NULL);
  for (size_t i = 0; i < selector.count; i++)
    check_term(&selector, &selector.terms[i]);
  exit(0);
}

struct selftest_machine *selftest_machine_find(const char *spare_library) {
  machine = mmap(NULL, sizeof *machine, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  cli_check_alloc(machine == MAP_FAILED ? NULL : machine);
  struct selftest_child child;
  selftest_child_start(&child, SECONDS_TO_START_DRIVERS, list_devices, spare_library);
  while (!selftest_child_poll(&child))
    selftest_children_wait();
  if (child.failure || child.status) {
    char *reason =
        cli_format("the process that lists them failed: %s%s%.*s",
                   child.failure ? child.failure : "its status was not 0",
                   *child.output ? "; " : "", (int)strcspn(child.output, "\n"), child.output);
    add_missing("devices", (struct cli_problem){reason, "try `LIGHTER_LOG=info lighter info`"});
    free(reason);
  } else if (!machine->device_count && !machine->missing_count) {
    add_missing("devices", (struct cli_problem){"none is left to test", "see `lighter info`"});
  }
  free(child.output);
  free(child.failure);
  return machine;
}
