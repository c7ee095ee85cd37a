/* Launches kernels. It checks the shape and the arguments first, so that a bad launch fails in the
 * call, with a message that names the limit. */
#include "core/queue/internal.h"

#include <inttypes.h>

#include "core/memory/memory.h"

struct kernel_launch {
  struct lt_symbol *kernel;
  struct lt_launch launch;
};

static lt_status check_shape(const struct lt_device_info *device,
                             const struct lt_kernel_info *kernel, const struct lt_launch *launch) {
  uint64_t group_size = 1;
  for (int axis = 0; axis < 3; axis++) {
    if (launch->groups[axis] - 1 >= device->max_groups[axis])
      return lt_fail(LT_ERR_INVALID_SIZE, "%u groups along %c are not within 1 to %u",
                     launch->groups[axis], "xyz"[axis], device->max_groups[axis]);
    if (launch->items[axis] - 1 >= device->max_items[axis])
      return lt_fail(LT_ERR_INVALID_SIZE, "%u work items along %c are not within 1 to %u",
                     launch->items[axis], "xyz"[axis], device->max_items[axis]);
    group_size *= launch->items[axis];
  }
  if (group_size > kernel->max_group_size)
    return lt_fail(LT_ERR_INVALID_SIZE, "a group of %" PRIu64 " work items exceeds its limit of %u",
                   group_size, kernel->max_group_size);
  uint64_t room = device->group_memory - lt_min(kernel->static_group_memory, device->group_memory);
  if (launch->group_memory > room)
    return lt_fail(LT_ERR_INVALID_SIZE,
                   "%zu bytes of dynamic group memory exceed the %" PRIu64 " that are left for it",
                   launch->group_memory, room);
  return NULL;
}

/* Cuts the arguments at the end of the last parameter. A struct's padding can make them longer,
 * which drivers refuse. */
static lt_status trim_arguments(const struct lt_kernel_info *kernel, struct lt_launch *launch) {
  if (!kernel->knows_parameters)
    return NULL;
  size_t needed = 0;
  if (kernel->parameter_count) {
    const struct lt_parameter *last = &kernel->parameters[kernel->parameter_count - 1];
    needed = (size_t)last->offset + last->size;
  }
  if (launch->arguments_size < needed)
    return lt_fail(LT_ERR_INVALID_ARGUMENT, "its parameters take %zu bytes, but %zu were given",
                   needed, launch->arguments_size);
  launch->arguments_size = needed;
  return NULL;
}

static lt_status launch_error(const struct lt_symbol *kernel, lt_status cause) {
  return lt_error_wrap(cause, "%s: cannot launch \"%s\"", kernel->program->device->label,
                       kernel->name);
}

static lt_status launch_operation(struct lt_queue *queue, void *parameters, bool may_block) {
  struct kernel_launch *request = parameters;
  struct lt_device *device = queue->device;
  bool is_cpu = lt_device_is_cpu(device);
  if (is_cpu && !may_block)
    return &lt_would_block;
  lt_status error = device->backend->launch(device->context, queue->stream,
                                            &request->kernel->kernel, &request->launch);
  /* A driver allocates the threads' stacks at launch, which for a large frame takes gigabytes. */
  if (LT_UNLIKELY(error) && !is_cpu && lt_memory_reclaim_after(device, error))
    error = device->backend->launch(device->context, queue->stream, &request->kernel->kernel,
                                    &request->launch);
  if (LT_UNLIKELY(error))
    return launch_error(request->kernel, lt_recent_launches_annotate(device, error));
  if (!is_cpu)
    lt_recent_launches_add(&queue->recent_launches, request->kernel,
                           atomic_fetch_add(&queue->issued, 1) + 1);
  return NULL;
}

lt_status lt_queue_launch(struct lt_queue *queue, struct lt_symbol *kernel,
                          const struct lt_launch *launch) {
  struct kernel_launch request = {kernel, *launch};
  if (!kernel->kernel.is_plain_function) {
    lt_status error = check_shape(&queue->device->info, &kernel->kernel, launch);
    if (!error)
      error = trim_arguments(&kernel->kernel, &request.launch);
    if (LT_UNLIKELY(error))
      return launch_error(kernel, error);
  }
  return lt_queue_submit(queue, launch_operation, &request, sizeof request,
                         (struct lt_task_payload){offsetof(struct kernel_launch, launch.arguments),
                                                  request.launch.arguments_size});
}
