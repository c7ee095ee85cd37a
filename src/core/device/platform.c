/* Starts platforms on demand, and lists their devices in the order that LIGHTER_DEVICES gives. In a
 * forked child it disables the GPUs whose drivers had started. */
#include "core/device/platform.h"

#include <stdlib.h>

#include "base/fork.h"
#include "base/process/calls.h"
#include "base/process/loader.h"
#include "core/device/device.h"
#include "core/device/exit.h"
#include "core/device/selector.h"

static struct lt_selector selector;

static const struct lt_error forked_error = {
    .code = LT_ERR_UNSUPPORTED,
    .text = "a GPU cannot be used in a process that was forked after the GPU's driver had started; "
            "fork before the first offload, or exec afterwards"};

static void disable_gpus_after_fork(struct lt_fork_lock *lock) {
  (void)lock;
  for (size_t index = 0; lt_vendor_at(index); index++) {
    struct lt_platform *platform = &lt_platforms[index];
    if (!platform->driver_touched || platform->vendor->is_host)
      continue;
    if (!lt_once_is_done(&platform->started))
      lt_once_set_outcome(&platform->started, &forked_error);
    else
      for (unsigned i = 0; i < platform->device_count; i++)
        lt_once_set_outcome(&platform->devices[i].opened, &forked_error);
  }
}

static struct lt_fork_lock drivers_lock = {.in_child = disable_gpus_after_fork};

static lt_status read_selector(void *unused) {
  (void)unused;
  const struct lt_settings *settings = lt_settings();
  unsigned rank = settings->local_rank == LT_UNSET ? 0 : (unsigned)settings->local_rank;
  lt_status error = lt_selector_parse(settings->devices, rank, &selector);
  if (error) {
    lt_log(LT_LOG_WARN, "ignoring LIGHTER_DEVICES=\"%s\": %s", settings->devices, error->text);
    lt_selector_parse(NULL, rank, &selector);
  }
  for (size_t i = 0; lt_vendor_at(i); i++) {
    lt_platforms[i].vendor = lt_vendor_at(i);
    lt_platforms[i].backend = lt_vendor_at(i)->backend;
  }
  return NULL;
}

static void init_platforms(void) {
  static struct lt_once once;
  lt_once(&once, read_selector, NULL);
}

struct lt_platform *lt_platform_at(size_t index) {
  init_platforms();
  return lt_vendor_at(index) ? &lt_platforms[index] : NULL;
}

static unsigned index_of(const struct lt_platform *platform) {
  return (unsigned)(platform - lt_platforms);
}

/* Returns the term of LIGHTER_DEVICES that includes the device, or null if it is left out. */
static const struct lt_selector_term *term_for(const struct lt_platform *platform,
                                               unsigned device) {
  const struct lt_numbering *numbering = &platform->numbering;
  return lt_selector_find_term(&selector, index_of(platform), numbering->first + device,
                               numbering->total ? numbering->total : platform->device_count);
}

static void warn_of_absent_devices(const struct lt_platform *platform) {
  for (size_t i = 0; i < selector.count; i++) {
    const struct lt_selector_term *term = &selector.terms[i];
    if (term->platform == index_of(platform) && !term->excludes &&
        term->device >= (int)platform->device_count)
      lt_log(LT_LOG_WARN, "LIGHTER_DEVICES names %s:%d, but that platform has %u device%s",
             platform->backend->name, term->device, platform->device_count,
             platform->device_count == 1 ? "" : "s");
  }
}

static void warn_of_early_driver(const struct lt_platform *platform) {
  for (unsigned i = 1; i < platform->device_count; i++) {
    const struct lt_selector_term *term = term_for(platform, i);
    if (term && term->device == LT_DEVICE_BY_RANK)
      lt_log(LT_LOG_WARN,
             "this rank's GPU is %s's device %u, but OpenMP's device 0, since the driver started "
             "before Lighter was loaded\n  Start the program with `lighter run` to make both 0.",
             platform->backend->title, i);
  }
}

static lt_status left_out(const char *what) {
  return lt_error_with_remedy(
      lt_fail(LT_ERR_NOT_FOUND, "LIGHTER_DEVICES=\"%s\" leaves %s", lt_settings()->devices, what),
      "add the platform to LIGHTER_DEVICES, or unset that variable");
}

/* A driver that is half started cannot shut down, so no signal handler may call `exit` here. */
static lt_status start_driver(struct lt_platform *platform, unsigned *count) {
  if (platform->vendor->is_host)
    return platform->backend->start(count, &platform->version);
  lt_loader_will_use();
  sigset_t before;
  lt_signals_block_handled(&before);
  lt_status error = platform->backend->start(count, &platform->version);
  if (!error)
    error = lt_exit_postpone_driver(platform->backend);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

static lt_status enumerate(struct lt_platform *platform) {
  if (!lt_selector_admits_platform(&selector, index_of(platform)))
    return left_out("it out");
  platform->numbering = lt_visibility_prepare(&selector, index_of(platform));
  lt_fork_lock_acquire(&drivers_lock);
  platform->driver_touched = true;
  lt_fork_lock_release(&drivers_lock);

  unsigned count;
  LT_TRY(start_driver(platform, &count));
  count = (unsigned)lt_min(count, LT_MAX_PLATFORM_DEVICES);
  platform->devices = calloc(lt_max(count, 1), sizeof *platform->devices);
  if (!platform->devices)
    return &lt_no_host_memory;
  platform->device_count = count;
  lt_log(LT_LOG_INFO, "started platform %s (%s): %u device%s", platform->backend->name,
         platform->version.text, count, count == 1 ? "" : "s");
  for (unsigned i = 0; i < count; i++)
    lt_device_init(&platform->devices[i], platform, i, term_for(platform, i) != NULL);
  warn_of_absent_devices(platform);
  if (platform->numbering.is_too_late)
    warn_of_early_driver(platform);
  return NULL;
}

static lt_status start(void *argument) {
  struct lt_platform *platform = argument;
  lt_status error = enumerate(platform);
  if (error)
    lt_log(LT_LOG_INFO, "platform %s has no devices: %s", platform->backend->name, error->text);
  return error;
}

lt_status lt_platform_start(struct lt_platform *platform) {
  return lt_once(&platform->started, start, platform);
}

lt_status lt_platform_why_empty(struct lt_platform *platform) {
  LT_TRY(lt_platform_start(platform));
  lt_status defect = NULL;
  for (unsigned i = 0; i < platform->device_count; i++) {
    if (!term_for(platform, i))
      continue;
    if (!platform->devices[i].defect)
      return NULL;
    if (!defect)
      defect = platform->devices[i].defect;
  }
  if (defect)
    return defect;
  if (!platform->device_count)
    return lt_fail(LT_ERR_NOT_FOUND, "its driver lists no device");
  return left_out("out every device that it has");
}

bool lt_devices_visit(unsigned families, bool (*visit)(struct lt_device *, void *), void *data) {
  init_platforms();
  unsigned visited = 0;
  for (size_t t = 0; t < selector.count; t++) {
    const struct lt_selector_term *term = &selector.terms[t];
    struct lt_platform *platform = &lt_platforms[term->platform];
    if (term->excludes || !(families >> platform->vendor->family & 1) ||
        lt_platform_start(platform))
      continue;
    for (unsigned i = 0; i < platform->device_count; i++) {
      struct lt_device *device = &platform->devices[i];
      if (term_for(platform, i) == term && !device->defect && visited++ < LT_MAX_DEVICES &&
          !visit(device, data))
        return false;
    }
  }
  return true;
}
