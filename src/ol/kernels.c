/* Checks and launches kernels, and answers the queries about them. */
#include "ol/implementation.h"

#include <stdlib.h>

_Static_assert(sizeof(olx_parameter_t) == sizeof(struct lt_parameter) &&
                   offsetof(olx_parameter_t, Size) == offsetof(struct lt_parameter, size),
               "the layouts of parameters differ");

static lt_status check_is_kernel(const struct lt_symbol *symbol) {
  if (symbol->kind != LT_SYMBOL_KERNEL)
    return lt_fail(LT_ERR_SYMBOL_KIND, "\"%s\" is a variable, not a kernel", symbol->name);
  return NULL;
}

static lt_status check_kernel_on(const struct lt_symbol *kernel, const struct lt_device *device) {
  LT_TRY(check_is_kernel(kernel));
  if (kernel->program->device != device)
    return lt_fail(LT_ERR_INVALID_DEVICE, "\"%s\" was loaded on %s, not on %s", kernel->name,
                   kernel->program->device->label, device->label);
  return NULL;
}

static lt_status check_knows_parameters(const struct lt_symbol *kernel) {
  if (kernel->kernel.knows_parameters)
    return NULL;
  return lt_fail(LT_ERR_UNSUPPORTED, "%s: the parameters of \"%s\" are not known: %s",
                 kernel->program->device->label, kernel->name,
                 kernel->kernel.is_plain_function ? "it was not written with kernel.h"
                                                  : "the driver is too old to tell them");
}

static bool is_single_from(const struct lt_launch *launch, size_t first_axis) {
  for (size_t axis = first_axis; axis < 3; axis++)
    if (launch->groups[axis] != 1 || launch->items[axis] != 1)
      return false;
  return true;
}

/* The core checks the rest against the device's and the kernel's limits. */
static lt_status check_shape(const struct lt_symbol *kernel, const struct lt_launch *launch,
                             size_t dimensions) {
  if (dimensions < 1 || dimensions > 3)
    return lt_fail(LT_ERR_INVALID_SIZE, "cannot launch \"%s\": Dimensions is %zu, not 1, 2 or 3",
                   kernel->name, dimensions);
  if (!is_single_from(launch, dimensions))
    return lt_fail(LT_ERR_INVALID_SIZE,
                   "cannot launch \"%s\": Dimensions is %zu, so NumGroups and GroupSize must be 1 "
                   "along %s",
                   kernel->name, dimensions, dimensions == 1 ? "y and z" : "z");
  if (kernel->kernel.is_plain_function && (!is_single_from(launch, 0) || launch->group_memory))
    return lt_fail(LT_ERR_UNSUPPORTED,
                   "cannot launch \"%s\" over a grid or with group memory: it is an ordinary "
                   "function, which runs as one work item; write kernels with kernel.h",
                   kernel->name);
  return NULL;
}

lt_status lt_ol_launch(struct lt_ol_queue *queue, struct lt_device *device,
                       struct lt_symbol *kernel, const void *arguments, size_t size,
                       const ol_kernel_launch_size_args_t *shape) {
  if (queue && queue->device != device)
    return lt_fail(LT_ERR_INVALID_DEVICE, "the queue belongs to %s, not to %s",
                   queue->device->label, device->label);
  LT_TRY(check_kernel_on(kernel, device));
  struct lt_launch launch = {
      .groups = {shape->NumGroups.x, shape->NumGroups.y, shape->NumGroups.z},
      .items = {shape->GroupSize.x, shape->GroupSize.y, shape->GroupSize.z},
      .group_memory = shape->DynSharedMemory,
      .arguments = arguments,
      .arguments_size = size,
  };
  LT_TRY(check_shape(kernel, &launch, shape->Dimensions));
  if (queue)
    return lt_launch_with_diagnostics(queue->core, kernel, &launch);
  struct lt_queue *borrowed;
  LT_TRY(lt_queue_borrow(device, &borrowed));
  return lt_queue_finish(borrowed, lt_launch_with_diagnostics(borrowed, kernel, &launch));
}

/* Checks that there is a value for each parameter, and finds how long they are when packed. */
static lt_status measure_values(const struct lt_symbol *kernel, void *const *values, size_t count,
                                size_t *size) {
  const struct lt_kernel_info *info = &kernel->kernel;
  LT_TRY(check_is_kernel(kernel));
  LT_TRY(check_knows_parameters(kernel));
  if (count != info->parameter_count)
    return lt_fail(LT_ERR_INVALID_ARGUMENT, "\"%s\" has %u parameters, but NumArguments is %zu",
                   kernel->name, info->parameter_count, count);
  for (size_t i = 0; i < count; i++) {
    if (!values[i])
      return lt_fail(LT_ERR_INVALID_NULL_POINTER, "olxLaunchKernel: Arguments[%zu] is null", i);
    *size = lt_max(*size, (size_t)info->parameters[i].offset + info->parameters[i].size);
  }
  return NULL;
}

lt_status lt_ol_launch_values(struct lt_ol_queue *queue, struct lt_device *device,
                              struct lt_symbol *kernel, void *const *values, size_t count,
                              const ol_kernel_launch_size_args_t *shape) {
  size_t size = 0;
  LT_TRY(measure_values(kernel, values, count, &size));
  char on_stack[4 * LT_KIB], *packed = size <= sizeof on_stack ? on_stack : malloc(size);
  if (!packed)
    return &lt_no_host_memory;
  memset(packed, 0, size);
  const struct lt_parameter *parameters = kernel->kernel.parameters;
  for (size_t i = 0; i < count; i++)
    memcpy(packed + parameters[i].offset, values[i], parameters[i].size);
  lt_status error = lt_ol_launch(queue, device, kernel, packed, size, shape);
  if (packed != on_stack)
    free(packed);
  return error;
}

lt_status lt_ol_best_group_size(struct lt_device *device, struct lt_symbol *kernel,
                                size_t group_memory_per_item, size_t *out) {
  LT_TRY(check_kernel_on(kernel, device));
  return lt_kernel_best_group_size(kernel, group_memory_per_item, out);
}

lt_status lt_ol_kernel_info(struct lt_symbol *kernel, olx_kernel_info_t what,
                            struct lt_ol_reply reply) {
  const struct lt_kernel_info *info = &kernel->kernel;
  uint64_t room = info->is_plain_function ? 0 : kernel->program->device->info.group_memory;
  LT_TRY(check_is_kernel(kernel));
  switch (what) {
  case OLX_KERNEL_INFO_NUM_PARAMETERS:
    LT_TRY(check_knows_parameters(kernel));
    return LT_OL_REPLY(reply, uint32_t, info->parameter_count);
  case OLX_KERNEL_INFO_PARAMETERS:
    LT_TRY(check_knows_parameters(kernel));
    return lt_ol_reply_bytes(reply, info->parameters,
                             info->parameter_count * sizeof(olx_parameter_t));
  case OLX_KERNEL_INFO_MAX_WORK_GROUP_SIZE:
    return LT_OL_REPLY(reply, uint32_t, info->max_group_size);
  case OLX_KERNEL_INFO_STATIC_SHARED_MEMORY:
    return LT_OL_REPLY(reply, uint64_t, info->static_group_memory);
  default:
    return LT_OL_REPLY(reply, uint64_t, room - lt_min(info->static_group_memory, room));
  }
}
