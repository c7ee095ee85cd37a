/* The entry points that clang and flang emit for constructs. Each finds the device, translates the
 * compiler's arrays into items, and has omp/exec run the construct. */
#include "omp/common/exports.h"
#include "omp/common/report.h"
#include "omp/devices/select.h"
#include "omp/exec/run.h"
#include "omp/libomp/helpers.h"
#include "omp/libomp/libomp.h"
#include "omp/llvm/items.h"
#include "omp/llvm/map_types.h"

/* libomp's helpers run a deferred construct even if no device does. */
static void note_host_construct(bool is_deferred) {
  if (is_deferred)
    lt_libomp_helpers_count(0);
}

static int run_target(const struct tgt_ident *where, int64_t number, const void *region,
                      const struct tgt_kernel_args *args) {
  struct omp_device *device = lt_omp_device_for_construct(where, number);
  if (!device) {
    note_host_construct(args->flags & TGT_LAUNCH_NOWAIT);
    return TGT_RUN_ON_HOST;
  }
  if (LT_UNLIKELY(args->version < TGT_ARGS_ENVIRONMENT_FIRST ||
                  args->version > TGT_ARGS_ENVIRONMENT_LAST))
    lt_omp_stop(where,
                "this program passes kernel arguments of version %u; Lighter knows those of "
                "clang 19 to 23, versions %d to %d",
                args->version, TGT_ARGS_ENVIRONMENT_FIRST, TGT_ARGS_ENVIRONMENT_LAST);
  struct tgt_maps maps = {args->count, args->bases, args->begins, args->sizes,
                          args->types, args->names, args->mappers};
  struct omp_construct construct;
  lt_omp_construct_init(&construct, LT_CONSTRUCT_TARGET, args->flags & TGT_LAUNCH_NOWAIT, where,
                        device);
  return lt_omp_run_target(&construct, lt_omp_read_items(&construct.map, &maps), region, args);
}

int lt_omp_target_kernel(OMP_WHERE, OMP_SHAPE, void *region, const struct tgt_kernel_args *args) {
  (void)threads;
  if (LT_LIKELY(teams != TGT_NO_TEAMS || (int32_t)args->teams[0] == TGT_NO_TEAMS))
    return run_target(where, device, region, args);
  /* Some compilers say "no teams construct" only in `teams`, and not in the arguments. */
  struct tgt_kernel_args one_team = *args;
  one_team.teams[0] = 1;
  return run_target(where, device, region, &one_team);
}

static bool only_releases(enum lt_construct_kind kind, const struct tgt_maps *maps) {
  for (int32_t i = 0; i < maps->count; i++)
    if (maps->types[i] & TGT_MAP_FROM)
      return false;
  return kind == LT_CONSTRUCT_EXIT_DATA;
}

static void run_data(enum lt_construct_kind kind, bool is_deferred, const struct tgt_ident *where,
                     int64_t number, const struct tgt_maps *maps) {
  if (lt_call_is_reentrant() && only_releases(kind, maps))
    return; /* the process is about to end, which releases the data too */
  struct omp_device *device = lt_omp_device_for_construct(where, number);
  if (!device) {
    note_host_construct(is_deferred);
    return;
  }
  struct omp_construct construct;
  lt_omp_construct_init(&construct, kind, is_deferred, where, device);
  lt_omp_run_data(&construct, lt_omp_read_items(&construct.map, maps), maps->bases);
}

/* The lists are usually empty, since compilers put the dependences on the task that calls. */
static void await(const struct tgt_ident *where, OMP_WAITS) {
  lt_libomp_await(where, waits, wait_list);
  lt_libomp_await(where, more_waits, more_wait_list);
}

#define DEFINE_DATA_ENTRIES(name, kind)                                  \
  void lt_omp_##name##_mapper(OMP_WHERE, OMP_MAPS) {                     \
    run_data(kind, false, where, device, &(struct tgt_maps){OMP_MAPS_}); \
  }                                                                      \
  void lt_omp_##name##_nowait_mapper(OMP_WHERE, OMP_MAPS, OMP_WAITS) {   \
    await(where, OMP_WAITS_);                                            \
    run_data(kind, true, where, device, &(struct tgt_maps){OMP_MAPS_});  \
  }

DEFINE_DATA_ENTRIES(target_data_begin, LT_CONSTRUCT_ENTER_DATA)
DEFINE_DATA_ENTRIES(target_data_end, LT_CONSTRUCT_EXIT_DATA)
DEFINE_DATA_ENTRIES(target_data_update, LT_CONSTRUCT_UPDATE)

/* libomp polls until the handle is null. A deferred construct has finished when its
 * call returns. */
void lt_omp_target_nowait_query(void **handle) { *handle = NULL; }
