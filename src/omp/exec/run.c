/* The steps of a construct in order, and the policy for when one fails. */
#include "omp/exec/run.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/memory/memory.h"
#include "omp/common/exiting.h"
#include "omp/common/report.h"
#include "omp/devices/explain.h"
#include "omp/devices/select.h"
#include "omp/exec/launch.h"
#include "omp/libomp/exit.h"
#include "omp/program/globals.h"
#include "omp/program/regions.h"
#include "omp/tools/events.h"

static inline lt_status start(struct omp_construct *construct, lt_status error) {
  static LT_THREAD_LOCAL bool has_offloaded;
  if (lt_map_is_observed()) {
    if (!construct->map.is_deferred)
      lt_omp_exit_count_observed(1);
    lt_omp_report_construct_begin(construct);
  }
  LT_TRY(error);
  if (LT_UNLIKELY(!has_offloaded)) {
    has_offloaded = true;
    lt_omp_exit_note_thread();
  }
  return lt_construct_start(&construct->map);
}

static inline void end(struct omp_construct *construct) {
  lt_construct_stop(&construct->map);
  if (lt_map_is_observed()) {
    lt_omp_report_construct_end(construct);
    if (!construct->map.is_deferred)
      lt_omp_exit_count_observed(-1);
  }
  lt_construct_destroy(&construct->map);
  if (construct->map.is_deferred)
    lt_omp_exit_count_deferred(-1);
}

/* Stops the program, unless the error is that the device has shut down. That happens to an exit
 * handler after a kernel has ended the program, or if the driver's shutdown could not be postponed.
 * The device is then never used again, so its table can stay as it is. */
static void stop_unless_exiting(struct omp_construct *construct, lt_status error) {
  struct omp_device *device = construct->device;
  if (error->code != LT_ERR_UNINITIALIZED) {
    lt_omp_report_failure(device);
    lt_omp_stop(construct->where, "device %u: %s", device->number, error->text);
  }
  lt_omp_let_exit_finish();
  lt_map_table_abandon(&device->map.table,
                       lt_fail(LT_ERR_UNINITIALIZED,
                               "%s: the driver has shut down because the process is exiting",
                               device->core->label));
}

LT_COLD static void fail_data(struct omp_construct *construct, lt_status error) {
  struct lt_construct *map = &construct->map;
  stop_unless_exiting(construct, error);
  if (map->kind == LT_CONSTRUCT_ENTER_DATA || !lt_construct_has_data_on_device(map, LT_MAP_FROM))
    return;
  lt_omp_stop(construct->where, "data cannot be brought back to the host: %s",
              map->device->table.failure->text);
}

void lt_omp_run_data(struct omp_construct *construct, lt_status error, void **addresses) {
  error = start(construct, error);
  if (!error)
    error = lt_construct_move_data(&construct->map, addresses);
  if (LT_UNLIKELY(error))
    fail_data(construct, error);
  end(construct);
}

/* Returns the kernel's own account of its failure, if it left one. If it ended the program on
 * purpose, as by Fortran's STOP, this exits as the same statement does on the host. */
LT_COLD static lt_status explain_failure(struct omp_device *device, const struct omp_module *module,
                                         const struct omp_kernel *kernel, lt_status error) {
  int exit_status = 0;
  error = lt_omp_read_abort_record(module->services, error, &exit_status);
  if (error)
    return lt_error_wrap(error, "the kernel \"%s\" failed", kernel->symbol->name);
  static atomic_flag is_exiting = ATOMIC_FLAG_INIT;
  while (atomic_flag_test_and_set(&is_exiting))
    pause();
  lt_map_table_abandon(&device->map.table,
                       lt_fail(LT_ERR_UNINITIALIZED, "%s: the kernel \"%s\" has ended the program",
                               device->core->label, kernel->symbol->name));
  lt_call_suspend();
  exit(exit_status);
}

static lt_status run_kernel(struct omp_construct *construct, const struct omp_module *module,
                            const struct omp_kernel *kernel, const struct tgt_kernel_args *args) {
  LT_TRY(lt_construct_before_kernel(&construct->map));
  if (LT_UNLIKELY(module->prints))
    lt_omp_output_begin(module->services);
  lt_status error = lt_omp_launch(construct, kernel, args);
  construct->has_launched = !error;
  if (!error)
    error = lt_construct_wait_for_kernel(&construct->map);
  if (LT_UNLIKELY(module->prints))
    lt_omp_output_end(module->services, error);
  if (LT_UNLIKELY(error))
    return construct->has_launched ? explain_failure(construct->device, module, kernel, error)
                                   : error;
  return lt_construct_after_kernel(&construct->map);
}

/* Whether the kernel is passed a GPU's address, as with is_device_ptr. Nothing tells a pointer from
 * a number here, but few numbers look like such an address. */
static bool is_given_gpu_memory(struct lt_construct *construct) {
  struct lt_map_device *device = construct->device;
  bool any = false;
  LT_EACH_ITEM (item, construct) {
    struct lt_allocation found;
    if (item->role != LT_ROLE_LITERAL && item->size)
      continue;
    any |= lt_memory_find(item->base, &found)
               ? found.kind != LT_MEMORY_PINNED && !lt_device_is_cpu(found.device)
               : !lt_device_is_cpu(device->core) &&
                     lt_map_table_device_extent(&device->table, item->base);
  }
  return any;
}

/* Returns only if the host may run the region, which needs it to see what the device would. */
static void fall_back_on_host(struct omp_construct *construct, const struct omp_module *module,
                              const char *why) {
  if (construct->has_launched)
    lt_omp_stop(construct->where,
                "%s\n  The host cannot run the region instead, because the device has begun it.",
                why);
  bool has_variables = module && module->library->has_variables && module->program;
  if (has_variables || lt_construct_has_data_on_device(&construct->map, 0) ||
      is_given_gpu_memory(&construct->map))
    lt_omp_stop(construct->where,
                "%s\n  The host cannot run the region instead, because its data is on the device.",
                why);
  lt_omp_fall_back(construct->where, &construct->device->has_warned, why);
}

static int refuse_region(struct omp_construct *construct, const struct omp_entry *entry) {
  struct lt_text why = {0};
  if (entry)
    lt_omp_explain_no_image(entry->library, construct->device->core, &why);
  else
    lt_text_add(&why,
                "no library has registered this region; were its objects compiled and linked by "
                "the same version of clang, with the same offload options?");
  fall_back_on_host(construct, NULL, lt_text_get(&why));
  lt_text_free(&why);
  return TGT_RUN_ON_HOST;
}

static int run_region(struct omp_construct *construct, lt_status error,
                      const struct tgt_kernel_args *args) {
  const struct omp_entry *entry = lt_omp_region_find(construct->region);
  struct omp_module *module = entry ? entry->library->modules[construct->device->number] : NULL;
  if (LT_UNLIKELY(!module) && !error)
    return refuse_region(construct, entry);
  const struct omp_kernel *kernel = NULL;
  if (!error)
    error = lt_omp_module_kernel(module, entry, &kernel);
  if (!error && LT_UNLIKELY(module->has_fast_atomics))
    error = lt_omp_module_check_atomics(module);
  if (!error && LT_UNLIKELY(entry->library->duplicates || module->linkage.link_count))
    error = lt_omp_globals_add_duplicates(module, &construct->map);
  if (!error)
    error = run_kernel(construct, module, kernel, args);
  if (LT_LIKELY(!error))
    return TGT_RAN;
  stop_unless_exiting(construct, error);
  fall_back_on_host(construct, module, construct->device->map.table.failure->text);
  return TGT_RUN_ON_HOST;
}

int lt_omp_run_target(struct omp_construct *construct, lt_status error, const void *region,
                      const struct tgt_kernel_args *args) {
  construct->region = region;
  int outcome = run_region(construct, start(construct, error), args);
  end(construct);
  return outcome;
}
