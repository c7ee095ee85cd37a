/* Keeps the set of listeners, and routes each event to those that want it. */
#include "omp/tools/events.h"

#include "base/settings.h"
#include "core/diagnostics.h"
#include "omp/common/exports.h"
#include "omp/libomp/exit.h"
#include "omp/tools/info.h"
#include "omp/tools/ompt.h"

/* The low 32 bits are LIBOMPTARGET_INFO's. */
static _Atomic uint64_t listeners;
#define OMPT ((uint64_t)1 << 32)
#define DIAGNOSTICS ((uint64_t)1 << 33)

static bool wants(uint64_t listener) { return listeners & listener; }

#define DIAGNOSE(hook, ...) \
  (wants(DIAGNOSTICS) ? lt_diagnostics->openmp->hook(__VA_ARGS__) : (void)0)

static void counted(const struct lt_construct *construct) {
  DIAGNOSE(map.counted, construct);
  lt_omp_info_counts((uint32_t)listeners, construct);
}

static void data_begin(struct lt_data_event *event) {
  if (wants(OMPT))
    lt_ompt_data_op(event, OMP_BEGIN);
  if (wants(OMP_INFO_COPIES))
    lt_omp_info_copy(event);
  DIAGNOSE(map.data_begin, event);
}

static void data_end(struct lt_data_event *event) {
  DIAGNOSE(map.data_end, event);
  if (wants(OMPT))
    lt_ompt_data_op(event, OMP_END);
}

static void attached(const struct lt_map_item *item) { DIAGNOSE(map.attached, item); }
static void destroying(struct lt_mapping *mapping) { DIAGNOSE(map.destroying, mapping); }

/* Installs the table only while someone listens, since the engine is faster without it. The lock
 * keeps a thread that is late from undoing another's change. */
static void update_engine(void) {
  static const struct lt_map_events events = {counted, data_begin, data_end, attached, destroying};
  static struct lt_fork_lock lock;
  lt_fork_lock_acquire(&lock);
  lt_map_installed_events = listeners ? &events : NULL;
  lt_fork_lock_release(&lock);
}

static atomic_bool program_has_set_info;

void lt_omp_set_info_flag(uint32_t bits) {
  program_has_set_info = true;
  listeners &= OMPT | DIAGNOSTICS;
  listeners |= bits;
  update_engine();
}

void lt_omp_events_start(void) {
  static atomic_bool has_started;
  if (has_started)
    return;
  if (!program_has_set_info)
    listeners |= lt_setting_or(lt_settings()->omp_info, 0);
  if (lt_ompt_connect()) {
    listeners |= OMPT;
    lt_omp_exit_note_ompt_tool();
  }
  lt_diagnostics_start();
  if (lt_diagnostics_are_on())
    listeners |= DIAGNOSTICS;
  update_engine();
  has_started = true;
}

bool lt_omp_has_ompt_tool(void) { return wants(OMPT); }

void lt_omp_report_device(struct omp_device *device) {
  if (wants(OMPT))
    lt_ompt_device_initialize(device);
  else
    device->is_reported = true;
}

void lt_omp_report_device_finalized(struct omp_device *device) {
  if (wants(OMPT) && atomic_exchange(&device->is_reported, false))
    lt_ompt_device_finalize(device);
}

void lt_omp_report_image_loaded(struct omp_image_report *image) {
  if (wants(OMPT))
    lt_ompt_device_load(image);
}

void lt_omp_report_image_unloaded(struct omp_image_report *image) {
  if (atomic_exchange(&image->is_reported, false))
    lt_ompt_device_unload(image);
}

void lt_omp_report_failure(struct omp_device *device) {
  if (wants(OMP_INFO_TABLE))
    lt_omp_info_table(device);
}

void lt_omp_report_construct_begin(struct omp_construct *construct) {
  if (wants(OMPT))
    lt_ompt_target(construct, OMP_BEGIN);
  DIAGNOSE(construct_begin, construct);
  if (wants(OMP_INFO_ARGUMENTS))
    lt_omp_info_items(&construct->map);
}

void lt_omp_report_construct_end(struct omp_construct *construct) {
  DIAGNOSE(construct_end, construct);
  if (wants(OMP_INFO_TABLE) && construct->map.kind != LT_CONSTRUCT_UPDATE)
    lt_omp_info_table(construct->device);
  if (wants(OMPT))
    lt_ompt_target(construct, OMP_END);
}

static unsigned teams_asked_for(const struct tgt_kernel_args *args) {
  return (int32_t)args->teams[0] == TGT_NO_TEAMS ? 1 : args->teams[0];
}

uint64_t lt_omp_report_launch_begin(struct omp_construct *construct, struct lt_symbol *kernel,
                                    const struct tgt_kernel_args *args,
                                    const struct lt_launch *launch) {
  uint64_t operation = 0;
  if (wants(OMPT))
    lt_ompt_submit(construct, teams_asked_for(args), &operation, OMP_BEGIN);
  if (wants(OMP_INFO_LAUNCHES))
    lt_omp_info_launch(&construct->map, kernel, launch);
  DIAGNOSE(launch_begin, &construct->map, kernel, args->version >= TGT_ARGS_ENVIRONMENT_LAST,
           launch);
  return operation;
}

void lt_omp_report_launch_end(struct omp_construct *construct, const struct tgt_kernel_args *args,
                              uint64_t operation) {
  DIAGNOSE(launch_end, &construct->map);
  if (wants(OMPT))
    lt_ompt_submit(construct, teams_asked_for(args), &operation, OMP_END);
}
