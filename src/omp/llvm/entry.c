/* The entry points that compilers emit for constructs. */
#include "omp/common/exports.h"
#include "omp/libomp/libomp.h"
#include "omp/exec/run.h"

LT_THREAD_LOCAL const void *lt_omp_caller;

int lt_omp_target_kernel(OMP_PLACE, OMP_SHAPE, void *region, const struct tgt_kernel_args *args) {
  (void)threads;
  if (LT_LIKELY(teams != TGT_NO_TEAMS || (int32_t)args->teams[0] == TGT_NO_TEAMS))
    return lt_omp_run_target(where, device, region, args);
  struct tgt_kernel_args one_team = *args; /* not every compiler says so in both places */
  one_team.teams[0] = 1;
  return lt_omp_run_target(where, device, region, &one_team);
}

/* Compilers put the dependences on the task that makes the call, and pass none here. */
static void await(const struct tgt_ident *where, OMP_WAITS) {
  lt_libomp_await(where, waits, wait_list);
  lt_libomp_await(where, more_waits, more_wait_list);
}

#define DEFINE_DATA_ENTRIES(name, kind)                                               \
  void lt_omp_##name##_mapper(OMP_PLACE, OMP_MAPS) {                                  \
    lt_omp_run_data(kind, false, where, device, &(struct tgt_maps){OMP_MAPS_});       \
  }                                                                                   \
  void lt_omp_##name##_nowait_mapper(OMP_PLACE, OMP_MAPS, OMP_WAITS) {                \
    await(where, OMP_WAITS_);                                                         \
    lt_omp_run_data(kind, true, where, device, &(struct tgt_maps){OMP_MAPS_});        \
  }                                                                                   \
  void lt_omp_##name(int64_t device, OMP_ARRAYS) {                                    \
    lt_omp_##name##_mapper(NULL, device, OMP_ARRAYS_, NULL, NULL);                    \
  }                                                                                   \
  void lt_omp_##name##_nowait(int64_t device, OMP_ARRAYS, OMP_WAITS) {                \
    lt_omp_##name##_nowait_mapper(NULL, device, OMP_ARRAYS_, NULL, NULL, OMP_WAITS_); \
  }

DEFINE_DATA_ENTRIES(target_data_begin, OMP_ENTER_DATA)
DEFINE_DATA_ENTRIES(target_data_end, OMP_EXIT_DATA)
DEFINE_DATA_ENTRIES(target_data_update, OMP_UPDATE)

/* libomp asks until the handle is null. A deferred construct has finished when its call returns. */
void lt_omp_target_nowait_query(void **handle) { *handle = NULL; }

/* The rest are older spellings of a launch, whose kernels take no launch environment. */

static LT_THREAD_LOCAL uint64_t pushed_trips;

void lt_omp_push_target_tripcount(int64_t device, uint64_t trips) {
  lt_omp_push_target_tripcount_mapper(NULL, device, trips);
}

void lt_omp_push_target_tripcount_mapper(OMP_PLACE, uint64_t trips) {
  (void)where, (void)device;
  pushed_trips = trips;
}

int lt_omp_target_kernel_nowait(OMP_PLACE, OMP_SHAPE, void *region,
                                const struct tgt_kernel_args *args, OMP_WAITS) {
  await(where, OMP_WAITS_);
  return lt_omp_target_kernel(OMP_PLACE_, OMP_SHAPE_, region, args);
}

int lt_omp_target_teams_mapper(OMP_PLACE, void *region, OMP_MAPS, OMP_SHAPE) {
  struct tgt_kernel_args args = {2, OMP_MAPS_, .trip_count = pushed_trips,
                                 .teams = {(uint32_t)teams}, .threads = {(uint32_t)threads}};
  pushed_trips = 0;
  return lt_omp_run_target(where, device, region, &args);
}

int lt_omp_target_teams_nowait_mapper(OMP_PLACE, void *region, OMP_MAPS, OMP_SHAPE, OMP_WAITS) {
  await(where, OMP_WAITS_);
  return lt_omp_target_teams_mapper(OMP_PLACE_, region, OMP_MAPS_, OMP_SHAPE_);
}

int lt_omp_target_teams(int64_t device, void *region, OMP_ARRAYS, OMP_SHAPE) {
  return lt_omp_target_teams_mapper(NULL, device, region, OMP_ARRAYS_, NULL, NULL, OMP_SHAPE_);
}

int lt_omp_target_teams_nowait(int64_t device, void *region, OMP_ARRAYS, OMP_SHAPE, OMP_WAITS) {
  return lt_omp_target_teams_nowait_mapper(NULL, device, region, OMP_ARRAYS_, NULL, NULL,
                                           OMP_SHAPE_, OMP_WAITS_);
}

int lt_omp_target_mapper(OMP_PLACE, void *region, OMP_MAPS) {
  return lt_omp_target_teams_mapper(OMP_PLACE_, region, OMP_MAPS_, TGT_NO_TEAMS, 0);
}

int lt_omp_target_nowait_mapper(OMP_PLACE, void *region, OMP_MAPS, OMP_WAITS) {
  return lt_omp_target_teams_nowait_mapper(OMP_PLACE_, region, OMP_MAPS_, TGT_NO_TEAMS, 0,
                                           OMP_WAITS_);
}

int lt_omp_target(int64_t device, void *region, OMP_ARRAYS) {
  return lt_omp_target_teams(device, region, OMP_ARRAYS_, TGT_NO_TEAMS, 0);
}

int lt_omp_target_nowait(int64_t device, void *region, OMP_ARRAYS, OMP_WAITS) {
  return lt_omp_target_teams_nowait(device, region, OMP_ARRAYS_, TGT_NO_TEAMS, 0, OMP_WAITS_);
}
