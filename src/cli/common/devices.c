/* Lists the devices through the core, and turns the error of an unusable platform or device into a
 * reason and a remedy. */
#include "cli/common/devices.h"

#include <stdio.h>
#include <string.h>

#include "cli/common/print.h"

static struct cli_problem problem_of(const struct lt_vendor *vendor, lt_status error) {
  if (!error)
    return (struct cli_problem){0};
  const char *remedy = error->remedy ? error->remedy : vendor->checklist;
  return (struct cli_problem){error->text,
                              remedy ? remedy : "set LIGHTER_LOG=info to see each step"};
}

struct cli_problem cli_platform_problem(struct lt_platform *platform) {
  return problem_of(platform->vendor, lt_platform_why_empty(platform));
}

struct cli_problem cli_device_problem(const struct lt_device *device) {
  return problem_of(device->vendor, device->defect);
}

void cli_problem_print(const char *subject, const char *state, struct cli_problem problem) {
  putchar('\n');
  cli_print(CLI_HEADING, subject);
  fputs(": ", stdout);
  cli_print(CLI_BAD, state);
  fputs("\n  reason: ", stdout);
  cli_print(CLI_PLAIN, problem.reason);
  printf("\n  remedy: %s\n", problem.remedy);
}

void cli_problem_add_json(struct lt_json *json, struct cli_problem problem) {
  lt_json_string(json, "reason", problem.reason);
  lt_json_string(json, "remedy", problem.remedy);
}

static bool add_device(struct lt_device *device, void *list) {
  struct cli_devices *devices = list;
  devices->all[devices->count++] = device;
  return true;
}

void cli_devices_list(struct cli_devices *out) {
  out->count = 0;
  lt_devices_visit(LT_ALL_FAMILIES, add_device, out);
}
