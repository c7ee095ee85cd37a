/* Reads the environment variables that describe the simulated machine, and aborts on a mistake. */
#include "driver.h"

#include <ctype.h>
#include <stdlib.h>

/* A decimal number with an optional K, M or G. */
static uint64_t parse_number(const char *text, const char *variable) {
  static const char units[] = "KMG";
  if (!text || !isdigit((unsigned char)*text))
    die("%s lacks a number", variable);
  char *end;
  uint64_t value = strtoull(text, &end, 10);
  const char *unit = *end ? strchr(units, *end) : NULL;
  if (end[unit != NULL])
    die("%s: \"%s\" is not a number", variable, text);
  return unit ? value << 10 * (unit - units + 1) : value;
}

static void parse_device_word(const char *word, device_settings *is) {
  const char *variable = "CUDA_DOUBLE_DEVICES";
  if (strncmp(word, "sm_", 3) == 0)
    is->sm = (int)parse_number(word + 3, variable);
  else if (strncmp(word, "mem=", 4) == 0)
    is->memory = parse_number(word + 4, variable);
  else if (strncmp(word, "sms=", 4) == 0)
    is->multiprocessors = (int)parse_number(word + 4, variable);
  else if (strcmp(word, "broken") == 0)
    is->broken = true;
  else if (strcmp(word, "noctx") == 0)
    is->no_context = true;
  else if (strcmp(word, "prohibited") == 0)
    is->prohibited = true;
  else if (strcmp(word, "nopeer") == 0)
    is->no_peer = true;
  else if (strcmp(word, "mig") == 0)
    is->mig = true;
  else if (strcmp(word, "pageable") == 0)
    is->pageable = true;
  else
    die("%s: unknown word \"%s\"", variable, word);
}

static void add_device(char *description) {
  if (device_count == MAX_DEVICES)
    die("CUDA_DOUBLE_DEVICES names more than %d devices", MAX_DEVICES);
  device_settings is = {.sm = 90, .serial = device_count, .memory = (size_t)4 << 30};
  while (description)
    parse_device_word(strsep(&description, ":"), &is);
  if (!is.multiprocessors)
    is.multiprocessors = is.sm >= 90 ? 132 : 108;
  devices[device_count].ordinal = device_count;
  devices[device_count++].is = is;
}

static void add_failure(char *description) {
  const char *variable = "CUDA_DOUBLE_FAIL";
  const char *function = strsep(&description, ":");
  char *nth = strsep(&description, ":");
  char *plus = nth ? strchr(nth, '+') : NULL;
  if (plus)
    *plus = '\0';
  control_arm(function, parse_number(nth, variable), plus != NULL,
              (cu_result)parse_number(description, variable));
}

static void each_item(const char *variable, const char *fallback, void (*add)(char *)) {
  const char *value = getenv(variable);
  char *copy = strdup(value ? value : fallback);
  for (char *rest = copy; rest && *rest;)
    add(strsep(&rest, ","));
  free(copy);
}

/* As in CUDA, the list ends at its first entry that is not a device's number. A repeated number
 * hides all devices. */
static void keep_visible(const char *list) {
  device_settings all[MAX_DEVICES];
  int total = device_count;
  for (int i = 0; i < total; i++)
    all[i] = devices[i].is;
  uint32_t seen = 0;
  for (device_count = 0; isdigit((unsigned char)*list); list += *list == ',') {
    long serial = strtol(list, (char **)&list, 10);
    if (serial >= total)
      return;
    if (seen >> serial & 1) {
      device_count = 0;
      return;
    }
    seen |= 1U << serial;
    devices[device_count++].is = all[serial];
  }
}

uint64_t stress_seed;
bool poisons_races;

void settings_read(void) {
  const char *seed = getenv("CUDA_DOUBLE_STRESS");
  stress_seed = seed ? parse_number(seed, "CUDA_DOUBLE_STRESS") : 0;
  poisons_races = getenv("CUDA_DOUBLE_POISON_RACES");
  each_item("CUDA_DOUBLE_DEVICES", "sm_90", add_device);
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  if (visible)
    keep_visible(visible);
  each_item("CUDA_DOUBLE_FAIL", "", add_failure);
}
