/* Builds a kernel's arguments and queues it. On a GPU that includes the launch environment: a small
 * struct in device memory that leads to the buffers for a reduction. Its layout depends on the
 * device runtime that the kernel was linked with. */
#include "omp/exec/launch.h"

#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "omp/cpu/launch.h"
#include "omp/exec/shape.h"
#include "omp/tools/events.h"

enum { INLINE_ARGUMENTS = 64 };

/* What a kernel gets in place of a launch environment that it does not need. */
#define NO_ENVIRONMENT ((char *)UINTPTR_MAX)

/* Puts the environment in scratch memory, or failing that at the start of the workspace. */
static lt_status send_environment(struct lt_stream_context *context, const void *bytes, size_t size,
                                  char *workspace, char **out) {
  lt_stream_context_prepare_scratch(context);
  char *address = lt_stream_context_alloc_scratch(context, size);
  *out = address ? address : workspace;
  return lt_stream_context_upload(context, *out, bytes, size, true);
}

static lt_status send_llvm_environment_v3(struct lt_stream_context *context,
                                          const struct tgt_kernel_environment *kernel, char **out) {
  if (kernel->record_size <= 0 || kernel->record_count <= 0)
    return NULL;
  char *workspace;
  size_t records = (size_t)kernel->record_size * (size_t)kernel->record_count;
  LT_TRY(lt_stream_context_workspace(context, LT_ALIGNMENT + records, &workspace));
  struct tgt_launch_environment_3 environment = {.records = workspace + LT_ALIGNMENT};
  return send_environment(context, &environment, sizeof environment, workspace, out);
}

static lt_status send_lighter_environment(struct lt_stream_context *context,
                                          const struct tgt_kernel_environment *kernel, size_t teams,
                                          char **out) {
  if (kernel->record_size <= 0)
    return NULL;
  struct lt_gpu_launch environment = {0};
  size_t lead = lt_align_up(sizeof environment, LT_ALIGNMENT);
  char *workspace;
  LT_TRY(
      lt_stream_context_workspace(context, lead + (size_t)kernel->record_size * teams, &workspace));
  environment.common.records = workspace + lead;
  size_t size = kernel->mode == TGT_MODE_SPMD ? sizeof environment.common : sizeof environment;
  return send_environment(context, &environment, size, workspace, out);
}

static lt_status send_llvm_environment_v5(struct lt_stream_context *context,
                                          const struct omp_kernel *kernel,
                                          enum tgt_fallback fallback, struct lt_launch *launch,
                                          char **out) {
  size_t record_size =
      kernel->environment.record_size > 0 ? (size_t)kernel->environment.record_size : 0;
  if (!record_size && !launch->group_memory)
    return NULL;
  struct tgt_launch_environment_5 environment = {.group_memory = (uint32_t)launch->group_memory};
  if (fallback != TGT_FALLBACK_NONE &&
      launch->group_memory + kernel->symbol->kernel.static_group_memory >
          context->device->info.group_memory) {
    environment.fallback = (uint8_t)fallback;
    environment.group_memory = fallback == TGT_FALLBACK_GLOBAL ? environment.group_memory : 0;
    launch->group_memory = 0;
  }
  size_t teams = (size_t)launch->groups[0] * launch->groups[1] * launch->groups[2];
  size_t records = lt_align_up(record_size * teams, LT_ALIGNMENT);
  size_t fallback_memory = environment.fallback ? environment.group_memory * teams : 0;
  char *workspace;
  LT_TRY(
      lt_stream_context_workspace(context, LT_ALIGNMENT + records + fallback_memory, &workspace));
  environment.records = workspace + LT_ALIGNMENT;
  environment.group_memory_fallback = fallback_memory ? workspace + LT_ALIGNMENT + records : NULL;
  return send_environment(context, &environment, sizeof environment, workspace, out);
}

/* Returns the settings with what kernels have set by omp_set_num_teams and its like. */
LT_COLD static const struct lt_settings *apply_teams_icvs(const struct omp_device *device,
                                                          struct lt_settings *copy) {
  *copy = *lt_settings();
  struct lt_gpu_teams_icvs *icvs;
  if (lt_omp_services_teams_icvs(device->core, &icvs))
    return copy;
  if (icvs->num_teams > 0)
    copy->omp_num_teams = (uint64_t)icvs->num_teams;
  if (icvs->thread_limit > 0)
    copy->omp_teams_thread_limit = (uint64_t)icvs->thread_limit;
  return copy;
}

static lt_status plan_for_gpu(const struct omp_construct *construct,
                              const struct omp_kernel *kernel, const struct tgt_kernel_args *args,
                              struct lt_launch *launch, char **environment) {
  struct lt_stream_context *context = construct->map.context;
  struct lt_settings changed;
  const struct lt_settings *settings = construct->device->has_teams_icvs
                                           ? apply_teams_icvs(construct->device, &changed)
                                           : lt_settings();
  lt_omp_choose_shape(&context->device->vendor->launch, &context->device->info, settings,
                      &kernel->environment, kernel->has_our_runtime, &kernel->symbol->kernel, args,
                      launch);
  launch->group_memory =
      lt_max(args->group_memory, lt_setting_or(settings->omp_shared_memory_size, 0));
  if (kernel->has_our_runtime)
    LT_TRY(send_lighter_environment(context, &kernel->environment, launch->groups[0], environment));
  else if (args->version >= TGT_ARGS_ENVIRONMENT_LAST)
    LT_TRY(send_llvm_environment_v5(context, kernel, TGT_LAUNCH_FALLBACK(args->flags), launch,
                                    environment));
  else
    LT_TRY(send_llvm_environment_v3(context, &kernel->environment, environment));
  return lt_stream_context_send_scratch(context);
}

/* Returns how many there are. */
static size_t gather_arguments(const struct omp_construct *construct, uint32_t version,
                               char *environment, char **values) {
  size_t count = 0;
  if (version < TGT_ARGS_ENVIRONMENT_LAST)
    values[count++] = environment;
  LT_EACH_ITEM (item, &construct->map)
    if (item->flags & LT_MAP_KERNEL_ARGUMENT && item->argument >= 0)
      values[count++] = lt_map_item_device_base(item);
  if (version >= TGT_ARGS_ENVIRONMENT_LAST && count) /* the compiler left a place for it */
    values[count - 1] = environment;
  return count;
}

static lt_status submit(const struct lt_construct *construct, const struct omp_kernel *kernel,
                        const struct tgt_kernel_args *args, const struct lt_launch *launch) {
  struct lt_stream_context *context = construct->context;
  if (!lt_device_is_cpu(context->device))
    return lt_queue_launch(context->queue, kernel->symbol, launch);
  return lt_omp_cpu_launch(&(struct omp_cpu_launch){
      context->queue, kernel->symbol, &kernel->environment, args, launch, kernel->calls});
}

/* `values` has room for twice the arguments, for a kernel that takes their addresses. */
static lt_status launch_with(struct omp_construct *construct, const struct omp_kernel *kernel,
                             const struct tgt_kernel_args *args, char **values) {
  struct lt_stream_context *context = construct->map.context;
  struct lt_launch launch = {.groups = {1, 1, 1}, .items = {1, 1, 1}};
  char *environment = NO_ENVIRONMENT;
  bool is_cpu = lt_device_is_cpu(context->device);
  if (!is_cpu)
    LT_TRY(plan_for_gpu(construct, kernel, args, &launch, &environment));
  size_t count = gather_arguments(construct, args->version, environment, values);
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
  if (LT_LIKELY(!lt_map_is_observed()))
    return submit(&construct->map, kernel, args, &launch);
  uint64_t operation = lt_omp_report_launch_begin(construct, kernel->symbol, args, &launch);
  lt_status error = submit(&construct->map, kernel, args, &launch);
  lt_omp_report_launch_end(construct, args, operation);
  return error;
}

lt_status lt_omp_launch(struct omp_construct *construct, const struct omp_kernel *kernel,
                        const struct tgt_kernel_args *args) {
  size_t room = 2 * ((size_t)args->count + 1);
  char *few[INLINE_ARGUMENTS];
  if (room <= INLINE_ARGUMENTS)
    return launch_with(construct, kernel, args, few);
  char **values = (char **)malloc(room * sizeof *values);
  lt_status error = values ? launch_with(construct, kernel, args, values) : &lt_no_host_memory;
  free((void *)values);
  return error;
}
