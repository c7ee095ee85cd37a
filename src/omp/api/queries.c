/* Routines that ask about devices, or about the runtime as a whole. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/log.h"
#include "base/process/loader.h"
#include "omp/common/exports.h"
#include "omp/common/report.h"
#include "omp/devices/select.h"
#include "omp/tools/info.h"

static const char host_uid[] = "HOST";

int lt_omp_get_initial_device(void) { return lt_omp_get_num_devices(); }
int lt_omp_get_device_num(void) { return lt_omp_get_num_devices(); }

/* Null for the host too. Unlike work, a question about a device that is absent needs no warning. */
static const struct lt_device *core_of(int64_t number) {
  return number >= 0 && number < lt_omp_get_num_devices() ? lt_omp_device_at((unsigned)number)->core
                                                          : NULL;
}

const char *lt_omp_get_uid_from_device(int device) {
  if (device == TGT_INITIAL_DEVICE || device == lt_omp_get_initial_device())
    return host_uid;
  const struct lt_device *core = core_of(device);
  return core ? core->info.uid : NULL;
}

int lt_omp_get_device_from_uid(const char *uid) {
  for (int device = 0, host = lt_omp_get_initial_device(); uid && device <= host; device++)
    if (!strcmp(uid, lt_omp_get_uid_from_device(device)))
      return device;
  return TGT_INVALID_DEVICE;
}

size_t lt_omp_get_gprivate_limit(int device, int access_group) {
  (void)access_group; /* a team is the only group that devices have memory for */
  const struct lt_device *core = core_of(device);
  return core && !lt_device_is_cpu(core) ? core->info.group_memory : 0;
}

int lt_omp_print_device_info(int64_t device) {
  const struct lt_device *core = core_of(device);
  if (!core)
    return false;
  const struct lt_device_info *info = &core->info;
  printf("Device %" PRId64 " (%s)\n"
         "  Name           %s\n  Architecture   %s\n  UID            %s\n  Driver         %s\n"
         "  Memory         %" PRIu64 " MiB\n  Compute units  %u\n  Largest team   %u threads\n",
         device, core->label, info->name, lt_target_name(&info->target).text, info->uid,
         core->platform->version.text, info->memory / LT_MIB, info->compute_units,
         info->max_group_size);
  return true;
}

void lt_omp_dump_mapping_tables(void) {
  for (int device = 0; device < lt_omp_get_num_devices(); device++)
    lt_omp_info_table(lt_omp_device_at((unsigned)device));
}

static void stop(const char *why) { lt_omp_stop(NULL, "%s", why); }

/* The runtime starts piece by piece as it is used, and lasts as long as the process. */
void lt_omp_rtl_init(void) {
  lt_log_default_to_stderr();
  lt_loader_on_deadlock(stop);
}

void lt_omp_rtl_deinit(void) {}

void lt_omp_init_all_rtls(void) {
  for (int device = 0; device < lt_omp_get_num_devices(); device++)
    lt_omp_device_use(NULL, device);
}

static int refuse(const char *what) {
  lt_log(LT_LOG_ERROR, "%s is not supported", what);
  return -1;
}

int lt_omp_activate_record_replay(void) { return refuse("recording and replaying kernels"); }
int lt_omp_target_kernel_replay(void) { return refuse("recording and replaying kernels"); }
void lt_omp_register_rpc_callback(void) { refuse("serving calls from device code to the host"); }
