/* Implements `lighter info`, which lists the devices and explains why a platform has none. */
#include <stdio.h>

#include "base/tools.h"
#include "base/trust.h"
#include "cli/commands.h"
#include "cli/common/devices.h"
#include "cli/common/options.h"
#include "cli/common/print.h"

enum { FORMAT_VERSION = 1 };

static void print_devices(const struct cli_devices *devices) {
  struct cli_table table = cli_table_start(
      (const char *[]){"DEVICE", "NAME", "ARCHITECTURE", "MEMORY", "UNITS", "DRIVER", NULL});
  for (size_t i = 0; i < devices->count; i++) {
    const struct lt_device *device = devices->all[i];
    cli_table_add(&table, CLI_GOOD, "%s", device->label);
    cli_table_add(&table, CLI_PLAIN, "%s", device->info.name);
    cli_table_add(&table, CLI_PLAIN, "%s", lt_target_name(&device->info.target).text);
    cli_table_add(&table, CLI_PLAIN, "%s", cli_size(device->info.memory).text);
    cli_table_add(&table, CLI_PLAIN, "%u", device->info.compute_units);
    cli_table_add(&table, CLI_PLAIN, "%s", device->platform->version.text);
  }
  cli_table_finish(&table, "");
  if (!devices->count)
    puts("There are no devices.");
}

static void print_problems(struct lt_platform *platform) {
  struct cli_problem problem = cli_platform_problem(platform);
  bool explained = false;
  for (unsigned i = 0; i < platform->device_count; i++) {
    const struct lt_device *device = &platform->devices[i];
    if (!device->defect)
      continue;
    cli_problem_print(device->label, "unusable", cli_device_problem(device));
    explained = true;
  }
  if (problem.reason && !explained)
    cli_problem_print(platform->backend->name, "no devices", problem);
}

/* Searches for all that a program may load or run, and returns the files that were refused. */
static const struct lt_refusal *find_refusals(void) {
  struct lt_path path;
  for (size_t i = 0; lt_platform_at(i); i++)
    lt_platform_why_empty(lt_platform_at(i));
  lt_image_open_decompressors();
  lt_tool_find(LT_TOOL_CLANG, &path);
  lt_tool_find(LT_TOOL_FLANG, &path);
  lt_tool_find(LT_TOOL_PTXAS, &path);
  return lt_trust_refusals();
}

static void add_device(struct lt_json *json, const struct lt_device *device) {
  const struct lt_device_info *info = &device->info;
  lt_json_open(json, NULL, '{');
  lt_json_string(json, "device", device->label);
  lt_json_string(json, "platform", device->backend->name);
  lt_json_string(json, "name", info->name);
  lt_json_string(json, "vendor", info->vendor);
  lt_json_string(json, "uid", info->uid);
  lt_json_string(json, "architecture", lt_target_name(&info->target).text);
  lt_json_string(json, "driver", device->platform->version.text);
  lt_json_number(json, "memory", info->memory);
  lt_json_number(json, "compute_units", info->compute_units);
  lt_json_number(json, "warp_size", info->warp_size);
  lt_json_number(json, "max_group_size", info->max_group_size);
  lt_json_number(json, "group_memory", info->group_memory);
  lt_json_bool(json, "reaches_host_memory", info->reaches_host_memory);
  lt_json_close(json, '}');
}

static void add_platform(struct lt_json *json, struct lt_platform *platform) {
  lt_json_open(json, NULL, '{');
  lt_json_string(json, "name", platform->backend->name);
  lt_json_string(json, "driver", lt_platform_start(platform) ? NULL : platform->version.text);
  cli_problem_add_json(json, cli_platform_problem(platform));
  lt_json_open(json, "unusable", '[');
  for (unsigned i = 0; i < platform->device_count; i++) {
    const struct lt_device *device = &platform->devices[i];
    if (!device->defect)
      continue;
    lt_json_open(json, NULL, '{');
    lt_json_string(json, "device", device->label);
    cli_problem_add_json(json, cli_device_problem(device));
    lt_json_close(json, '}');
  }
  lt_json_close(json, ']');
  lt_json_close(json, '}');
}

static void print_json(const struct cli_devices *devices) {
  struct lt_json json = cli_json_start(FORMAT_VERSION);
  lt_json_string(&json, "lighter", LIGHTER_VERSION);
  lt_json_open(&json, "devices", '[');
  for (size_t i = 0; i < devices->count; i++)
    add_device(&json, devices->all[i]);
  lt_json_close(&json, ']');
  lt_json_open(&json, "platforms", '[');
  for (size_t i = 0; lt_platform_at(i); i++)
    add_platform(&json, lt_platform_at(i));
  lt_json_close(&json, ']');
  lt_json_open(&json, "passed_over", '[');
  for (const struct lt_refusal *refusal = find_refusals(); refusal; refusal = refusal->next) {
    lt_json_open(&json, NULL, '{');
    lt_json_string(&json, "file", refusal->path);
    cli_problem_add_json(&json, (struct cli_problem){refusal->reason, refusal->remedy});
    lt_json_close(&json, '}');
  }
  lt_json_close(&json, ']');
  cli_json_finish(&json);
}

int cli_info(int argc, char **argv) {
  struct cli_option json = {"--json", .help = "Write JSON, which has more about each device"};
  const struct cli_syntax syntax = {
      .operands = "",
      .about = "Lists the devices that LIGHTER_DEVICES admits, in its order. For a platform with\n"
               "none, it gives the reason and the remedy. No device is opened.",
      .example = "LIGHTER_DEVICES=cuda:1,cpu lighter info",
      .options = &json,
      .option_count = 1};
  int operands = cli_options_parse(&syntax, argc, argv);
  if (operands < 0)
    return 0;
  if (operands > 0)
    return cli_fail(CLI_USAGE_ERROR,
                    "info takes only options; to look into a file, use `lighter inspect %s`",
                    argv[1]);

  struct cli_devices devices;
  cli_devices_list(&devices);
  if (json.value) {
    print_json(&devices);
    return 0;
  }
  print_devices(&devices);
  for (size_t i = 0; lt_platform_at(i); i++)
    print_problems(lt_platform_at(i));
  for (const struct lt_refusal *refusal = find_refusals(); refusal; refusal = refusal->next)
    cli_problem_print(refusal->path, "passed over",
                      (struct cli_problem){refusal->reason, refusal->remedy});
  return 0;
}
