#include "omp/exec/run.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "core/memory/memory.h"
#include "omp/libomp/exit.h"
#include "omp/devices/explain.h"
#include "omp/common/exports.h"
#include "omp/exec/launch.h"
#include "omp/program/regions.h"
#include "omp/common/report.h"
#include "omp/tools/events.h"

/* Field by field, since the items need no clearing and are most of it. */
static lt_status begin(struct omp_construct *construct, enum omp_construct_kind kind,
                       bool is_deferred, const struct tgt_ident *where, struct omp_device *device,
                       const struct tgt_maps *maps) {
  construct->kind = kind;
  construct->is_deferred = is_deferred;
  construct->where = where;
  construct->device = device;
  construct->lane = NULL;
  construct->items = construct->end = construct->inline_items;
  construct->capacity = OMP_INLINE_ITEMS;
  construct->push_failure = NULL;
  construct->holds_mappings = construct->owns_mappings = construct->uses_scratch = false;
  construct->has_launched = false;
  construct->caller = lt_omp_caller;
  construct->tool_id = construct->tool_data = 0;
  if (is_deferred)
    lt_omp_ending_count_deferred(1);
  lt_status error = lt_omp_items_read(construct, maps);
  if (lt_omp_is_watched())
    lt_omp_watch_construct_begin(construct);
  LT_TRY(error);
  LT_TRY(device->table.lost);
  return lt_omp_lane_borrow(device, &construct->lane);
}

static void end(struct omp_construct *construct) {
  if (construct->lane)
    lt_omp_lane_return(construct->device, construct->lane);
  if (lt_omp_is_watched())
    lt_omp_watch_construct_end(construct);
  lt_omp_items_free(construct);
  if (construct->is_deferred)
    lt_omp_ending_count_deferred(-1);
}

/* Whether any of the construct's data, of the given map types or of any if 0, was on the device
 * before it began. The device's values may then be newer than the host's. */
static bool has_data_on_device(struct omp_construct *construct, uint64_t types) {
  struct omp_table *table = &construct->device->table;
  bool any = false;
  lt_omp_table_lock(table);
  OMP_EACH_ITEM (item, construct) {
    if (item->role != OMP_ROLE_DATA || (types && !(item->type & types)))
      continue;
    const struct omp_mapping *mapping = lt_omp_table_find(table, item->begin, item->size);
    bool was_never_filled = mapping && mapping->owner && (mapping->references || mapping->holds);
    any |= mapping && !(construct->kind == OMP_TARGET && was_never_filled) &&
           (!mapping->entry || mapping->device);
  }
  lt_omp_table_unlock(table);
  return any;
}

/* As with is_device_ptr. Nothing tells a pointer from a number, but few numbers look like these. */
static bool is_given_gpu_memory(struct omp_construct *construct) {
  struct omp_device *device = construct->device;
  bool any = false;
  OMP_EACH_ITEM (item, construct) {
    struct lt_allocation found;
    if (item->role != OMP_ROLE_LITERAL && item->size)
      continue;
    any |= lt_memory_find(item->base, &found)
               ? found.kind != LT_MEMORY_PINNED && !lt_device_is_cpu(found.device)
               : !lt_device_is_cpu(device->core) &&
                     lt_omp_table_copy_extent(&device->table, item->base);
  }
  return any;
}

/* Returns only if the driver has shut down under an exit handler or a destructor, which is no fault
 * of the program's. The device is never used again, so its table can stay as it is. */
static void survive(struct omp_construct *construct, lt_status error) {
  struct omp_device *device = construct->device;
  if (error->code != LT_ERR_UNINITIALIZED) {
    lt_omp_watch_failure(device);
    lt_omp_stop(construct->where, "device %u: %s", device->number, error->text);
  }
  lt_omp_table_abandon(&device->table, lt_fail(LT_ERR_UNINITIALIZED,
                                               "%s: the driver has shut down because "
                                               "the process is exiting",
                                               device->core->label));
}

static void give_addresses(const struct omp_construct *construct, const struct tgt_maps *maps) {
  OMP_EACH_ITEM (item, construct)
    if (item->type & TGT_MAP_RETURN && item->argument >= 0)
      maps->bases[item->argument] = !item->mapping && item->type & TGT_MAP_NULL_IF_ABSENT &&
                                            !construct->device->shares_host_memory
                                        ? NULL
                                        : lt_omp_item_device_base(item);
}

static lt_status move_data(struct omp_construct *construct, const struct tgt_maps *maps) {
  if (construct->kind == OMP_ENTER_DATA) {
    LT_TRY(lt_omp_enter(construct));
    give_addresses(construct, maps);
  } else {
    LT_TRY(construct->kind == OMP_EXIT_DATA ? lt_omp_leave(construct)
                                            : lt_omp_update(construct, maps));
  }
  LT_TRY(lt_queue_sync(construct->lane->queue));
  lt_omp_release(construct);
  return NULL;
}

void lt_omp_run_data(enum omp_construct_kind kind, bool is_deferred, const struct tgt_ident *where,
                     int64_t number, const struct tgt_maps *maps) {
  struct omp_device *device = lt_omp_device_for_construct(where, number);
  if (!device)
    return;
  struct omp_construct construct;
  lt_status error = begin(&construct, kind, is_deferred, where, device, maps);
  if (!error)
    error = move_data(&construct, maps);
  if (LT_UNLIKELY(error)) {
    survive(&construct, error);
    if (kind != OMP_ENTER_DATA && has_data_on_device(&construct, TGT_MAP_FROM))
      lt_log(LT_LOG_ERROR, "%s%sthe host keeps its old values of data that was to come back: %s",
             lt_omp_place(where).text, *lt_omp_place(where).text ? ": " : "",
             device->table.lost->text);
  }
  end(&construct);
}

/* A kernel that ends the program on purpose gets what the same statement does on the host. */
LT_COLD static lt_status explain_failure(struct omp_device *device, const struct omp_module *module,
                                         const struct omp_kernel *kernel, lt_status error) {
  int exit_status = 0;
  error = lt_omp_abort_record(module->services, error, &exit_status);
  if (error)
    return lt_error_wrap(error, "the kernel \"%s\" failed", kernel->symbol->name);
  static atomic_flag is_exiting = ATOMIC_FLAG_INIT;
  while (atomic_flag_test_and_set(&is_exiting))
    pause();
  lt_omp_table_abandon(&device->table,
                       lt_fail(LT_ERR_UNINITIALIZED, "%s: the kernel \"%s\" has ended the program",
                               device->core->label, kernel->symbol->name));
  exit(exit_status);
}

static lt_status launch(struct omp_construct *construct, const struct omp_kernel *kernel,
                        const struct tgt_kernel_args *args) {
  struct omp_lane *lane = construct->lane;
  LT_TRY(lt_omp_launch(construct, kernel, args));
  construct->has_launched = true;

  /* No other construct can have counted a mapping that this one still owns, so those will all end,
   * and their results can come back behind the kernel with no wait in between. */
  if (construct->uses_scratch) {
    OMP_EACH_ITEM (item, construct)
      if (item->role == OMP_ROLE_DATA && item->is_new && item->type & TGT_MAP_FROM)
        lt_omp_lane_want(lane, item->mapping->device,
                         item->mapping->host.end - item->mapping->host.begin);
    LT_TRY(lt_omp_lane_fetch(lane));
  }
  return lt_queue_sync(lane->queue);
}

static lt_status run_kernel(struct omp_construct *construct, const struct omp_module *module,
                            const struct omp_kernel *kernel, const struct tgt_kernel_args *args) {
  struct omp_lane *lane = construct->lane;
  if (construct->items != construct->end)
    LT_TRY(lt_omp_enter(construct));
  if (construct->owns_mappings && !construct->uses_scratch) {
    LT_TRY(lt_queue_sync(lane->queue));
    lt_omp_publish(construct);
  }
  if (LT_UNLIKELY(module->prints))
    lt_omp_output_begin(module->services);
  lt_status error = launch(construct, kernel, args);
  if (LT_UNLIKELY(module->prints))
    lt_omp_output_end(module->services, error);
  if (LT_UNLIKELY(error))
    return construct->has_launched ? explain_failure(construct->device, module, kernel, error)
                                   : error;

  LT_TRY(lt_omp_leave(construct));
  LT_TRY(lt_queue_sync(lane->queue));
  lt_omp_release(construct);
  return NULL;
}

/* The host may take a region over only if it would see the same values as the device. */
static void hand_to_host(struct omp_construct *construct, const struct omp_module *module,
                         const char *why) {
  if (construct->has_launched)
    lt_omp_stop(construct->where,
                "%s\n  The host cannot run the region instead, because the device has begun it.",
                why);
  bool has_variables = module && module->library->has_variables && module->program;
  if (has_variables || has_data_on_device(construct, 0) || is_given_gpu_memory(construct))
    lt_omp_stop(construct->where,
                "%s\n  The host cannot run the region instead, because its data is on the device.",
                why);
  lt_omp_fall_back(construct->where, &construct->device->has_warned, why);
}

static int refuse_region(struct omp_construct *construct, const struct omp_entry *entry) {
  struct lt_text why = {0};
  if (entry)
    lt_omp_explain_misfit(entry->library, construct->device->core, &why);
  else
    lt_text_add(&why,
                "no library has registered this region; were its objects compiled and linked by "
                "the same version of clang, with the same offload options?");
  hand_to_host(construct, NULL, lt_text_get(&why));
  lt_text_free(&why);
  return TGT_RUN_ON_HOST;
}

static int run_region(struct omp_construct *construct, lt_status error, const void *region,
                      const struct tgt_kernel_args *args) {
  const struct omp_entry *entry = lt_omp_region_find(region);
  struct omp_module *module = entry ? entry->library->modules[construct->device->number] : NULL;
  if (LT_UNLIKELY(!module) && !error)
    return refuse_region(construct, entry);
  const struct omp_kernel *kernel = NULL;
  if (!error)
    error = lt_omp_module_kernel(module, entry, &kernel);
  if (!error && LT_UNLIKELY(module->has_fast_atomics))
    error = lt_omp_module_check_atomics(module);
  if (!error)
    error = run_kernel(construct, module, kernel, args);
  if (LT_LIKELY(!error))
    return TGT_RAN;
  survive(construct, error);
  hand_to_host(construct, module, construct->device->table.lost->text);
  return TGT_RUN_ON_HOST;
}

int lt_omp_run_target(const struct tgt_ident *where, int64_t number, const void *region,
                      const struct tgt_kernel_args *args) {
  struct omp_device *device = lt_omp_device_for_construct(where, number);
  if (!device)
    return TGT_RUN_ON_HOST;
  if (LT_UNLIKELY(args->version > TGT_ARGS_ENVIRONMENT_LAST))
    lt_omp_stop(where,
                "this program passes kernel arguments of version %u; Lighter knows those of "
                "clang 19 to 23, up to version %d",
                args->version, TGT_ARGS_ENVIRONMENT_LAST);
  struct tgt_maps maps = {args->count, args->bases, args->begins, args->sizes,
                          args->types, args->names, args->mappers};
  struct omp_construct construct;
  construct.region = region;
  lt_status error =
      begin(&construct, OMP_TARGET, args->flags & TGT_LAUNCH_NOWAIT, where, device, &maps);
  int outcome = run_region(&construct, error, region, args);
  end(&construct);
  return outcome;
}
