/* Turns a launch into a dispatch packet and its argument block, including the hidden arguments. */
#include "backends/hsa/stream.h"

#include <inttypes.h>
#include <string.h>

enum { CACHE_LINE = 64, PAGE = 4096 };

static uint16_t dimensions_of(const struct lt_launch *launch) {
  return launch->groups[2] > 1 || launch->items[2] > 1   ? 3
         : launch->groups[1] > 1 || launch->items[1] > 1 ? 2
                                                         : 1;
}

static uint32_t stack_of(struct lt_hsa_gpu *gpu, const struct lt_hsa_kernel *kernel) {
  size_t fixed = kernel->private_memory;
  if (!kernel->metadata->has_dynamic_stack)
    return (uint32_t)fixed;
  return (uint32_t)lt_max(fixed, lt_min(fixed + gpu->stack_size, LT_HSA_MAX_STACK));
}

static void write_arguments(char *space, const struct lt_hsa_kernel *kernel,
                            const struct lt_launch *launch, hsa_queue queue) {
  const struct lt_hsa_queue_layout *layout = (const struct lt_hsa_queue_layout *)queue;
  const uint32_t *offsets = kernel->metadata->hidden;
  if (launch->arguments_size)
    memcpy(space, launch->arguments, launch->arguments_size);
  memset(space + launch->arguments_size, 0, kernel->arguments_size - launch->arguments_size);
  const uint64_t values[LT_AMD_HIDDEN_COUNT] = {
      [LT_AMD_GROUPS_X] = launch->groups[0],
      [LT_AMD_GROUPS_Y] = launch->groups[1],
      [LT_AMD_GROUPS_Z] = launch->groups[2],
      [LT_AMD_ITEMS_X] = launch->items[0],
      [LT_AMD_ITEMS_Y] = launch->items[1],
      [LT_AMD_ITEMS_Z] = launch->items[2],
      [LT_AMD_DIMENSIONS] = dimensions_of(launch),
      [LT_AMD_GROUP_MEMORY] = launch->group_memory,
      [LT_AMD_PRIVATE_BASE] = layout->private_base,
      [LT_AMD_SHARED_BASE] = layout->shared_base,
      [LT_AMD_QUEUE] = (uintptr_t)queue,
  };
#define WRITE_HIDDEN(name, kind, size)         \
  if (offsets[LT_AMD_##name] != LT_AMD_ABSENT) \
    memcpy(space + offsets[LT_AMD_##name], &values[LT_AMD_##name], size);
  LT_AMD_HIDDEN_ARGUMENTS(WRITE_HIDDEN)
}

static lt_status launch_locked(struct lt_hsa_stream *stream, const struct lt_hsa_kernel *kernel,
                               const struct lt_launch *launch, union lt_hsa_packet *packet) {
  char *space;
  LT_TRY(lt_hsa_step_begin(stream));
  LT_TRY(lt_hsa_step_reserve(stream, kernel->arguments_size,
                             lt_max(kernel->metadata->arguments_alignment, CACHE_LINE), true,
                             &space));
  LT_TRY(lt_hsa_choose_queue(stream));
  write_arguments(space, kernel, launch, stream->queue->native);
  packet->dispatch.arguments = space;
  return lt_hsa_dispatch(stream, packet, kernel->metadata);
}

lt_status lt_hsa_launch(void *context, void *handle, struct lt_kernel_info *info,
                        const struct lt_launch *launch) {
  struct lt_hsa_gpu *gpu = context;
  struct lt_hsa_stream *stream = handle;
  const struct lt_hsa_kernel *kernel = info->native;
  if (LT_UNLIKELY(kernel->arguments_size > LT_HSA_MAX_RESERVATION ||
                  kernel->metadata->arguments_alignment > PAGE))
    return lt_fail(LT_ERR_UNSUPPORTED,
                   "its arguments take %u bytes aligned to %u, and the limits are %d and %d",
                   kernel->arguments_size, kernel->metadata->arguments_alignment,
                   LT_HSA_MAX_RESERVATION, PAGE);
  const uint32_t *required = kernel->metadata->required_items;
  if (LT_UNLIKELY(required[0]) && memcmp(required, launch->items, sizeof launch->items) != 0)
    return lt_fail(LT_ERR_INVALID_SIZE,
                   "it was compiled for groups of %u x %u x %u items, not %u x %u x %u",
                   required[0], required[1], required[2], launch->items[0], launch->items[1],
                   launch->items[2]);
  union lt_hsa_packet packet = {
      .dispatch = {
          .dimensions = dimensions_of(launch),
          .private_memory = stack_of(gpu, kernel),
          .group_memory = info->static_group_memory + (uint32_t)launch->group_memory,
          .kernel = kernel->descriptor,
      }};
  for (int axis = 0; axis < 3; axis++) {
    uint64_t items = (uint64_t)launch->groups[axis] * launch->items[axis];
    if (LT_UNLIKELY(items > UINT32_MAX))
      return lt_fail(LT_ERR_INVALID_SIZE, "%" PRIu64 " work items along %c exceed the limit of %u",
                     items, "xyz"[axis], UINT32_MAX);
    packet.dispatch.items[axis] = (uint16_t)launch->items[axis];
    packet.dispatch.grid[axis] = (uint32_t)items;
  }
  lt_lock_acquire(&stream->lock);
  lt_status error = launch_locked(stream, kernel, launch, &packet);
  lt_lock_release(&stream->lock);
  return error;
}

/* Prefers 256 items: a wavefront of 64 for each of a compute unit's four SIMDs. Groups of that size
 * can fill the unit however many registers the kernel uses, and larger groups cannot. */
lt_status lt_hsa_best_group_size(void *context, const struct lt_kernel_info *kernel,
                                 size_t group_memory_per_item, size_t *size) {
  enum { BEST = 256 };
  const struct lt_device_info *info = &((struct lt_hsa_gpu *)context)->info;
  size_t space = info->group_memory - lt_min(kernel->static_group_memory, info->group_memory);
  if (((const struct lt_hsa_kernel *)kernel->native)->metadata->required_items[0]) {
    *size = kernel->max_group_size; /* the only size that it has */
    return group_memory_per_item > space / *size ? lt_no_group_fits(group_memory_per_item) : NULL;
  }
  size_t items = lt_min(BEST, kernel->max_group_size);
  if (group_memory_per_item)
    items = lt_min(items, space / group_memory_per_item);
  if (!items)
    return lt_no_group_fits(group_memory_per_item);
  *size = items > info->warp_size ? items - items % info->warp_size : items;
  return NULL;
}
