#include "omp/exec/launch.h"

#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "omp/cpu/league.h"
#include "omp/exec/shape.h"
#include "omp/cpu/proxy_thread.h"
#include "omp/tools/events.h"

enum { INLINE_PARAMETERS = 64 };

/* What a kernel gets in place of a launch environment that it does not need. */
#define NO_ENVIRONMENT ((char *)UINTPTR_MAX)

/* Puts the environment in scratch memory, or failing that at the start of the workspace. */
static lt_status send_environment(struct omp_lane *lane, const void *bytes, size_t size,
                                  char *workspace, char **out) {
  lt_omp_lane_prepare(lane);
  char *address = lt_omp_lane_take(lane, size);
  *out = address ? address : workspace;
  return lt_omp_lane_upload(lane, *out, bytes, size, true);
}

static lt_status environment_3(struct omp_lane *lane, const struct tgt_kernel_environment *kernel,
                               char **out) {
  if (kernel->record_size <= 0 || kernel->record_count <= 0)
    return NULL;
  char *workspace;
  size_t records = (size_t)kernel->record_size * (size_t)kernel->record_count;
  LT_TRY(lt_omp_lane_workspace(lane, LT_ALIGNMENT + records, &workspace));
  struct tgt_launch_environment_3 environment = {.records = workspace + LT_ALIGNMENT};
  return send_environment(lane, &environment, sizeof environment, workspace, out);
}

static lt_status our_environment(struct omp_lane *lane, const struct tgt_kernel_environment *kernel,
                                 size_t teams, char **out) {
  if (kernel->record_size <= 0)
    return NULL;
  struct lt_gpu_launch environment = {0};
  size_t lead = lt_align_up(sizeof environment, LT_ALIGNMENT);
  char *workspace;
  LT_TRY(lt_omp_lane_workspace(lane, lead + (size_t)kernel->record_size * teams, &workspace));
  environment.common.records = workspace + lead;
  size_t size = kernel->mode == TGT_MODE_SPMD ? sizeof environment.common : sizeof environment;
  return send_environment(lane, &environment, size, workspace, out);
}

static lt_status environment_5(struct omp_lane *lane, const struct omp_kernel *kernel,
                               enum tgt_fallback fallback, struct lt_launch *launch, char **out) {
  size_t record_size =
      kernel->environment.record_size > 0 ? (size_t)kernel->environment.record_size : 0;
  if (!record_size && !launch->group_memory)
    return NULL;
  struct tgt_launch_environment_5 environment = {.group_memory = (uint32_t)launch->group_memory};
  if (fallback != TGT_FALLBACK_NONE &&
      launch->group_memory + kernel->symbol->kernel.static_group_memory >
          lane->core->info.group_memory) {
    environment.fallback = (uint8_t)fallback;
    environment.group_memory = fallback == TGT_FALLBACK_GLOBAL ? environment.group_memory : 0;
    launch->group_memory = 0;
  }
  size_t teams = (size_t)launch->groups[0] * launch->groups[1] * launch->groups[2];
  size_t records = lt_align_up(record_size * teams, LT_ALIGNMENT);
  size_t stand_in = environment.fallback ? environment.group_memory * teams : 0;
  char *workspace;
  LT_TRY(lt_omp_lane_workspace(lane, LT_ALIGNMENT + records + stand_in, &workspace));
  environment.records = workspace + LT_ALIGNMENT;
  environment.group_memory_fallback = stand_in ? workspace + LT_ALIGNMENT + records : NULL;
  return send_environment(lane, &environment, sizeof environment, workspace, out);
}

static lt_status plan_for_gpu(struct omp_lane *lane, const struct omp_kernel *kernel,
                              const struct tgt_kernel_args *args, struct lt_launch *launch,
                              char **environment) {
  const struct lt_settings *settings = lt_settings();
  lt_omp_choose_shape(&lane->core->info, settings, &kernel->environment, kernel->has_our_runtime,
                      &kernel->symbol->kernel, args, launch);
  launch->group_memory =
      lt_max(args->group_memory, lt_setting_or(settings->omp_shared_memory_size, 0));
  if (kernel->has_our_runtime)
    LT_TRY(our_environment(lane, &kernel->environment, launch->groups[0], environment));
  else if (args->version >= TGT_ARGS_ENVIRONMENT_LAST)
    LT_TRY(environment_5(lane, kernel, TGT_LAUNCH_FALLBACK(args->flags), launch, environment));
  else if (args->version >= TGT_ARGS_ENVIRONMENT_FIRST)
    LT_TRY(environment_3(lane, &kernel->environment, environment));
  return lt_omp_lane_send(lane);
}

/* Gives how many there are. */
static size_t gather_parameters(const struct omp_construct *construct, uint32_t version,
                                char *environment, char **values) {
  size_t count = 0;
  if (version >= TGT_ARGS_ENVIRONMENT_FIRST && version < TGT_ARGS_ENVIRONMENT_LAST)
    values[count++] = environment;
  OMP_EACH_ITEM (item, construct)
    if (item->type & TGT_MAP_PARAMETER && item->argument >= 0)
      values[count++] = lt_omp_item_device_base(item);
  if (version >= TGT_ARGS_ENVIRONMENT_LAST && count) /* the compiler left a place for it */
    values[count - 1] = environment;
  return count;
}

struct cpu_job {
  struct lt_queue *queue;
  const struct omp_kernel *kernel;
  const struct tgt_kernel_args *args;
  const struct lt_launch *launch;
};

/* On the CPU device, only the kernels that league.h describes have an environment. */
static lt_status run_on_cpu(const struct cpu_job *job) {
  const struct omp_kernel *kernel = job->kernel;
  if (kernel->environment.mode != TGT_MODE_BARE)
    return lt_omp_league_launch(job->queue, kernel->symbol, &kernel->environment, job->args,
                                job->launch);
  /* Clang gives a count of 1 for most regions that have no teams construct. */
  int32_t teams = (int32_t)job->args->teams[0];
  return lt_libomp_launch(job->queue, kernel->symbol, job->launch,
                          teams != TGT_NO_TEAMS && teams != 1);
}

/* libomp's helpers spin while deferred work is pending, and a team on every core would wait for
 * them to be preempted. */
static lt_status run_deferred_on_cpu(void *argument) {
  const struct cpu_job *job = argument;
  if (job->kernel->environment.mode != TGT_MODE_BARE)
    return run_on_cpu(job);
  bool is_shaped = job->args->teams[0] || job->args->threads[0] ||
                   lt_settings()->omp_teams_thread_limit != LT_UNSET;
  return lt_libomp_launch_narrowly(job->queue, job->kernel->symbol, job->launch, !is_shaped);
}

static lt_status start(struct omp_lane *lane, const struct omp_kernel *kernel,
                       const struct tgt_kernel_args *args, const struct lt_launch *launch) {
  if (!lt_device_is_cpu(lane->core))
    return lt_queue_launch(lane->queue, kernel->symbol, launch);
  struct cpu_job job = {lane->queue, kernel, args, launch};
  bool may_make_team = kernel->environment.mode != TGT_MODE_BARE || !kernel->symbol->kernel.is_leaf;
  return args->flags & TGT_LAUNCH_NOWAIT && may_make_team
             ? lt_omp_stand_in(run_deferred_on_cpu, &job)
             : run_on_cpu(&job);
}

/* `values` has room for twice the parameters. */
static lt_status launch_with(struct omp_construct *construct, const struct omp_kernel *kernel,
                             const struct tgt_kernel_args *args, char **values) {
  struct omp_lane *lane = construct->lane;
  struct lt_launch launch = {.groups = {1, 1, 1}, .items = {1, 1, 1}};
  char *environment = NO_ENVIRONMENT;
  bool is_cpu = lt_device_is_cpu(lane->core);
  if (!is_cpu)
    LT_TRY(plan_for_gpu(lane, kernel, args, &launch, &environment));
  size_t count = gather_parameters(construct, args->version, environment, values);
  launch.arguments = (void *)values;
  launch.arguments_size = count * sizeof *values;

  char **pointers = values + count;
  if (is_cpu &&
      args->version >= TGT_ARGS_ENVIRONMENT_LAST) { /* it takes one array of their addresses */
    for (size_t i = 0; i < count; i++)
      pointers[i] = (char *)&values[i];
    launch.arguments = (void *)&pointers;
    launch.arguments_size = sizeof pointers;
  }
  if (LT_LIKELY(!lt_omp_is_watched()))
    return start(lane, kernel, args, &launch);
  uint64_t operation = lt_omp_watch_launch_begin(construct, kernel, args, &launch);
  lt_status error = start(lane, kernel, args, &launch);
  lt_omp_watch_launch_end(construct, args, operation);
  return error;
}

lt_status lt_omp_launch(struct omp_construct *construct, const struct omp_kernel *kernel,
                        const struct tgt_kernel_args *args) {
  size_t room = 2 * ((size_t)args->count + 1);
  char *few[INLINE_PARAMETERS];
  if (room <= INLINE_PARAMETERS)
    return launch_with(construct, kernel, args, few);
  char **values = (char **)malloc(room * sizeof *values);
  lt_status error = values ? launch_with(construct, kernel, args, values) : &lt_no_host_memory;
  free((void *)values);
  return error;
}
