/* Decides between a device and the host, by the number that the program gives and by
 * OMP_TARGET_OFFLOAD, and opens the device. */
#include "omp/devices/select.h"

#include <inttypes.h>

#include "base/settings.h"
#include "omp/common/exports.h"
#include "omp/common/report.h"
#include "omp/devices/explain.h"
#include "omp/devices/registry.h"
#include "omp/libomp/exit.h"
#include "omp/libomp/libomp.h"
#include "omp/tools/events.h"

void lt_omp_fall_back(const struct tgt_ident *where, atomic_bool *has_warned, const char *why) {
  if (lt_libomp_policy() == OMP_OFFLOAD_MANDATORY)
    lt_omp_stop(where, "%s\n  OMP_TARGET_OFFLOAD=mandatory forbids running on the host instead.",
                why);
  if (!atomic_exchange(has_warned, true))
    lt_log(LT_LOG_WARN, "%s\n  The host does the work instead.", why);
}

static void report_no_device(const struct tgt_ident *where) {
  static atomic_bool has_warned;
  if (has_warned)
    return;
  struct lt_text why = {0};
  if (lt_omp_explain_no_device(&why))
    lt_omp_fall_back(where, &has_warned, lt_text_get(&why));
  lt_text_free(&why);
}

int lt_omp_get_num_devices(void) {
  enum omp_policy policy = lt_libomp_policy();
  if (policy == OMP_OFFLOAD_DISABLED)
    return 0;
  lt_omp_registry_update();
  unsigned count = lt_omp_device_count();
  if (!count && policy != OMP_OFFLOAD_MANDATORY) /* a mere query does not stop the program */
    report_no_device(NULL);
  return (int)count;
}

static void report_absent(const struct tgt_ident *where, int64_t number, unsigned count) {
  static atomic_bool has_warned;
  bool is_mandatory = lt_libomp_policy() == OMP_OFFLOAD_MANDATORY;
  if (!count &&
      (number || !is_mandatory)) /* 0 is then the host's number, which a routine may use */
    report_no_device(where);
  if (number == count || has_warned || (!count && !is_mandatory))
    return;
  lt_status why =
      count ? lt_fail(LT_ERR_INVALID_DEVICE,
                      "there is no device %" PRId64 ": the devices are "
                      "numbered 0 to %u, and the host is %u",
                      number, count - 1, count)
            : lt_fail(LT_ERR_INVALID_DEVICE,
                      "there is no device %" PRId64 ": the program has no device code", number);
  lt_omp_fall_back(where, &has_warned, why->text);
}

static void refuse_invalid(const struct tgt_ident *where, int64_t number) {
  if (LT_UNLIKELY(number == TGT_INVALID_DEVICE))
    lt_omp_stop(where, "the device number is omp_invalid_device");
}

void lt_omp_device_check(const struct tgt_ident *where, int64_t number) {
  refuse_invalid(where, number);
  /* 0 is always a device or the host, and counting the devices would start their drivers. */
  if (number && (uint64_t)number >= lt_omp_device_count() &&
      lt_libomp_policy() == OMP_OFFLOAD_MANDATORY)
    lt_omp_device_find(where, number);
}

struct omp_device *lt_omp_device_find(const struct tgt_ident *where, int64_t number) {
  refuse_invalid(where, number);
  lt_omp_refuse_reentry(where);
  if (lt_libomp_policy() == OMP_OFFLOAD_DISABLED || number == TGT_INITIAL_DEVICE)
    return NULL;
  lt_omp_registry_update();
  unsigned count = lt_omp_device_count();
  if (LT_LIKELY((uint64_t)number < count))
    return lt_omp_device_at((unsigned)number);
  report_absent(where, number, count);
  return NULL;
}

static void set_limit(struct lt_device *core, enum lt_limit limit, uint64_t size,
                      const char *name) {
  lt_status error = size == LT_UNSET ? NULL : lt_device_set_limit(core, limit, size);
  if (error)
    lt_log(LT_LOG_WARN, "ignoring %s: %s", name, error->text);
}

static lt_status open_device(void *argument) {
  struct omp_device *device = argument;
  LT_TRY(lt_device_open(device->core));
  set_limit(device->core, LT_LIMIT_STACK, lt_settings()->omp_stack_size, "LIBOMPTARGET_STACK_SIZE");
  set_limit(device->core, LT_LIMIT_HEAP, lt_settings()->omp_heap_size, "LIBOMPTARGET_HEAP_SIZE");
  lt_omp_exit_add_handler();
  return NULL;
}

static struct omp_device *open_first_time(const struct tgt_ident *where,
                                          struct omp_device *device) {
  lt_omp_events_start();
  lt_status error = lt_once(&device->opened, open_device, device);
  if (!error) /* a fork takes a GPU away after it has been opened */
    error = lt_device_open(device->core);
  if (!error) {
    lt_omp_report_device(device);
    return device;
  }
  if (device->fork_generation != lt_fork_generation())
    lt_omp_stop(where, "device %u (%s): %s", device->number, device->core->label, error->text);
  lt_omp_fall_back(where, &device->has_warned, error->text);
  return NULL;
}

struct omp_device *lt_omp_device_use(const struct tgt_ident *where, int64_t number) {
  struct omp_device *device = lt_omp_device_find(where, number);
  if (!device || LT_LIKELY(device->is_reported && lt_device_is_open(device->core)))
    return device;
  return open_first_time(where, device);
}

/* Programs that were written for LLVM's runtime call omp_set_default_device, offload, and then
 * expect cuBLAS to be on the same GPU. */
static void follow_default_device(const struct omp_device *device) {
  static LT_THREAD_LOCAL const struct omp_device *followed;
  if (LT_LIKELY(device == followed))
    return;
  followed = device;
  if (device->core->backend->make_current)
    device->core->backend->make_current(device->core->context);
}

struct omp_device *lt_omp_device_for_construct(const struct tgt_ident *where, int64_t number) {
  bool is_default = number == TGT_DEFAULT_DEVICE;
  if (is_default)
    number = lt_libomp_default_device();
  struct omp_device *device = lt_omp_device_use(where, number);
  if (device && is_default)
    follow_default_device(device);
  if (LT_UNLIKELY(!device) && !number && !lt_omp_device_count() &&
      lt_libomp_policy() == OMP_OFFLOAD_MANDATORY)
    report_no_device(where);
  return device;
}
