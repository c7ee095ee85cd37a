/* Sets the driver's variable to the rank's GPU. What it held before is saved in a second variable,
 * so that a program which this one starts can choose again from all the GPUs. */
#include "core/device/visibility.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_LIST = 4096, COUNTING_TIMEOUT_MS = 120000 };

/* It is saved as "PROCESS,TOTAL,FIRST", followed by "=LIST" if the driver's variable was set. */
struct choice {
  long process;
  struct lt_numbering numbering;
  bool has_list;
  char list[LONGEST_LIST];
};

struct variable {
  char name[64];
};

static struct variable saved_variable(const struct lt_vendor *vendor) {
  struct variable saved;
  snprintf(saved.name, sizeof saved.name, "LIGHTER_SAVED_%s", vendor->visible_devices);
  return saved;
}

/* Writes how the driver's variable names the chosen GPU, which may be by its UUID. */
static void name_gpu(const struct choice *choice, char name[LONGEST_LIST]) {
  if (!choice->has_list) {
    snprintf(name, LONGEST_LIST, "%u", choice->numbering.first);
    return;
  }
  const char *entry = choice->list;
  for (unsigned i = 0; i < choice->numbering.first && strchr(entry, ','); i++)
    entry = strchr(entry, ',') + 1;
  snprintf(name, LONGEST_LIST, "%.*s", (int)strcspn(entry, ","), entry);
}

static bool set_list(struct choice *choice, const char *list) {
  choice->has_list = list != NULL;
  return snprintf(choice->list, LONGEST_LIST, "%s", list ? list : "") < LONGEST_LIST;
}

/* Returns false if there is no choice, or if something has set the driver's variable since. */
static bool read_choice(const struct lt_vendor *vendor, struct choice *choice) {
  char *text = secure_getenv(saved_variable(vendor).name), name[LONGEST_LIST];
  const char *visible = getenv(vendor->visible_devices);
  if (!text || !visible)
    return false;
  choice->numbering.is_too_late = false;
  choice->process = strtol(text, &text, 10);
  choice->numbering.total = (unsigned)strtoul(text + (*text == ','), &text, 10);
  choice->numbering.first = (unsigned)strtoul(text + (*text == ','), &text, 10);
  if (!set_list(choice, *text == '=' ? text + 1 : NULL) ||
      choice->numbering.first >= choice->numbering.total)
    return false;
  name_gpu(choice, name);
  return !strcmp(name, visible);
}

static bool hide_others(const struct lt_vendor *vendor, const struct choice *choice) {
  char saved[LONGEST_LIST + 64], name[LONGEST_LIST];
  snprintf(saved, sizeof saved, "%ld,%u,%u%s%s", choice->process, choice->numbering.total,
           choice->numbering.first, choice->has_list ? "=" : "", choice->list);
  name_gpu(choice, name);
  if (setenv(saved_variable(vendor).name, saved, 1) || setenv(vendor->visible_devices, name, 1))
    return false;
  if (vendor->runtime_visible_devices)
    setenv(vendor->runtime_visible_devices, "0", 1);
  return true;
}

static void show_all(const struct lt_vendor *vendor, const struct choice *choice) {
  if (choice->has_list)
    setenv(vendor->visible_devices, choice->list, 1);
  else
    unsetenv(vendor->visible_devices);
  if (vendor->runtime_visible_devices)
    unsetenv(vendor->runtime_visible_devices);
  unsetenv(saved_variable(vendor).name);
}

static unsigned read_count(int from) {
  struct pollfd ready = {.fd = from, .events = POLLIN};
  unsigned count = 0;
  if (TEMP_FAILURE_RETRY(poll(&ready, 1, COUNTING_TIMEOUT_MS)) != 1 ||
      read(from, &count, sizeof count) != sizeof count)
    return 0;
  return count;
}

/* Only the driver knows how many GPUs a container, a batch system and MIG leave to the process, and
 * once it has started, none can be hidden. So a child process asks. Returns 0 after a failure. */
static unsigned count_gpus(const struct lt_backend *backend) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC))
    return 0;
  unsigned count = 0;
  pid_t child = fork();
  if (!child) {
    lt_status error = backend->start(&count, &(struct lt_name){0});
    _exit(error || write(ends[1], &count, sizeof count) < 0);
  }
  close(ends[1]);
  if (child > 0) {
    count = read_count(ends[0]);
    if (!count && !waitpid(child, NULL, WNOHANG))
      kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
  }
  close(ends[0]);
  return (unsigned)lt_min(count, LT_MAX_PLATFORM_DEVICES);
}

/* Whether the platform's only term is `rank`. Any other names GPUs that have to stay visible. */
static bool selects_by_rank(const struct lt_selector *selector, unsigned platform) {
  bool any = false;
  for (size_t i = 0; i < selector->count; i++) {
    const struct lt_selector_term *term = &selector->terms[i];
    if (term->platform == platform && (term->excludes || term->device != LT_DEVICE_BY_RANK))
      return false;
    any |= term->platform == platform;
  }
  return any;
}

/* `rank` is LT_UNSET if nothing is to be hidden. */
static struct lt_numbering choose(const struct lt_vendor *vendor, uint64_t rank) {
  static const struct lt_numbering unchanged;
  struct choice choice;
  if (read_choice(vendor, &choice)) {
    bool still_holds = rank != LT_UNSET && choice.process == getpid() &&
                       choice.numbering.first == rank % choice.numbering.total;
    if (still_holds || vendor->backend->has_started())
      return choice.numbering;
    show_all(vendor, &choice);
  }
  if (rank == LT_UNSET || !set_list(&choice, getenv(vendor->visible_devices)) ||
      (choice.has_list && !strchr(choice.list, ',')))
    return unchanged;
  if (vendor->backend->has_started())
    return (struct lt_numbering){.is_too_late = true};
  unsigned total = count_gpus(vendor->backend);
  if (!total)
    return unchanged;
  choice.process = getpid();
  choice.numbering = (struct lt_numbering){.first = (unsigned)(rank % total), .total = total};
  return hide_others(vendor, &choice) ? choice.numbering : unchanged;
}

void lt_visibility_apply(void) {
  const char *text = lt_settings_devices_now();
  if (!text || !strcasestr(text, "rank"))
    return;
  uint64_t rank = lt_settings_local_rank_now();
  struct lt_selector selector;
  if (rank == LT_UNSET || lt_selector_parse(text, (unsigned)rank, &selector))
    return;
  for (unsigned platform = 0; lt_vendor_at(platform); platform++)
    if (lt_vendor_at(platform)->visible_devices && selects_by_rank(&selector, platform))
      choose(lt_vendor_at(platform), rank);
}

__attribute__((constructor)) static void apply_at_load(void) { lt_visibility_apply(); }

struct lt_numbering lt_visibility_prepare(const struct lt_selector *selector, unsigned platform) {
  const struct lt_vendor *vendor = lt_vendor_at(platform);
  if (!vendor->visible_devices)
    return (struct lt_numbering){0};
  return choose(vendor, selects_by_rank(selector, platform) ? lt_settings()->local_rank : LT_UNSET);
}
