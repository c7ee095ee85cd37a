/* Lists this machine's devices, and explains those that cannot be used. These calls may block while
 * a driver starts, but they open no device. Devices and the strings of a returned problem belong to
 * the runtime. */
#pragma once
#include "base/json.h"
#include "base/settings.h"
#include "core/device/device.h"

/* The working devices that LIGHTER_DEVICES admits, in its order. */
struct cli_devices {
  struct lt_device *all[LT_MAX_DEVICES];
  size_t count;
};
void cli_devices_list(struct cli_devices *out);

/* Why a platform or device cannot be used, and what would help. Both are null if it is usable. */
struct cli_problem {
  const char *reason, *remedy;
};
struct cli_problem cli_platform_problem(struct lt_platform *platform);
struct cli_problem cli_device_problem(const struct lt_device *device);

/* Prints an empty line, "<subject>: <state>", the reason and the remedy. */
void cli_problem_print(const char *subject, const char *state, struct cli_problem problem);

/* Adds the members "reason" and "remedy". */
void cli_problem_add_json(struct lt_json *json, struct cli_problem problem);
