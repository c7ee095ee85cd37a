#include "cli/common/devices.h"

#include <stdio.h>
#include <string.h>

#include "cli/common/print.h"

static struct cli_trouble trouble_of(const struct lt_vendor *vendor, lt_status error) {
  if (!error)
    return (struct cli_trouble){0};
  const char *remedy = error->remedy ? error->remedy : vendor->checklist;
  return (struct cli_trouble){error->text,
                              remedy ? remedy : "set LIGHTER_LOG=info to see each step"};
}

struct cli_trouble cli_platform_trouble(struct lt_platform *platform) {
  return trouble_of(platform->vendor, lt_platform_why_empty(platform));
}

struct cli_trouble cli_device_trouble(const struct lt_device *device) {
  return trouble_of(device->vendor, device->defect);
}

void cli_trouble_print(const char *subject, const char *state, struct cli_trouble trouble) {
  putchar('\n');
  cli_print(CLI_HEADING, subject);
  fputs(": ", stdout);
  cli_print(CLI_BAD, state);
  fputs("\n  reason: ", stdout);
  cli_print(CLI_PLAIN, trouble.reason);
  printf("\n  remedy: %s\n", trouble.remedy);
}

void cli_trouble_add(struct lt_json *json, struct cli_trouble trouble) {
  lt_json_string(json, "reason", trouble.reason);
  lt_json_string(json, "remedy", trouble.remedy);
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
