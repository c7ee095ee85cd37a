/* What this machine has, for info and inspect. Starts drivers, and opens no device. */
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

/* Why a platform or device cannot be used, and what would help. Both are null if it can. */
struct cli_trouble {
  const char *reason, *remedy;
};
struct cli_trouble cli_platform_trouble(struct lt_platform *platform);
struct cli_trouble cli_device_trouble(const struct lt_device *device);

/* Prints an empty line, "<subject>: <state>", the reason and the remedy. */
void cli_trouble_print(const char *subject, const char *state, struct cli_trouble trouble);

/* Adds the members "reason" and "remedy". */
void cli_trouble_add(struct lt_json *json, struct cli_trouble trouble);
