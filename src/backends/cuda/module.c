/* Loads CUDA modules, finds their kernels and variables, and launches kernels. */
#include "backends/cuda/internal.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/log.h"

/* A cubin records each kernel's stack size as `head`, the symbol's number, and the size. The size
 * is all ones if the linker could not bound it. */
static bool has_unbounded_stack(const struct lt_image *image) {
  static const char head[] = {4, 0x12, 8, 0};
  enum { SIZE_AT = 8, RECORD = 12 };
  const unsigned char *at = image->bytes, *end = at + image->size;
  for (; (at = memmem(at, (size_t)(end - at), head, sizeof head)) && end - at >= RECORD; at++)
    if (!memcmp(at + SIZE_AT, "\xff\xff\xff\xff", RECORD - SIZE_AT))
      return true;
  return false;
}

/* A kernel whose stack the linker could not size gets the context's limit. The default limit of 1
 * KiB is too little for many ordinary loops in unoptimised OpenMP. */
static lt_status raise_stack_limit(struct lt_cuda_context *context, const struct lt_image *image) {
  enum { AMPLE = 4 << 10 };
  size_t size = 0;
  if (atomic_load(&context->has_chosen_stack) || !has_unbounded_stack(image))
    return NULL;
  LT_TRY(LT_CUDA_IN(context, cuCtxGetLimit, &size, LT_CU_LIMIT_STACK_SIZE));
  return size < AMPLE ? LT_CUDA_IN(context, cuCtxSetLimit, LT_CU_LIMIT_STACK_SIZE, AMPLE) : NULL;
}

lt_status lt_cuda_load(void *context, const struct lt_image *image, void **module) {
  char log[512] = "";
  cu_enum options[] = {LT_CU_JIT_ERROR_LOG_BUFFER, LT_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, (void *)(sizeof log - 1)};
  cu_module loaded = NULL;
  lt_status error = LT_CUDA_IN(context, cuModuleLoadDataEx, &loaded, image->bytes,
                               LT_COUNT(options), options, values);
  if (error)
    return *log ? lt_error_reword(error, "%s: %s", error->text, log) : error;
  *module = loaded;
  if (memmem(image->bytes, image->size, "vprintf", strlen("vprintf")))
    atomic_store(&((struct lt_cuda_context *)context)->may_print, true);
  error = raise_stack_limit(context, image);
  if (error) /* most kernels would still run */
    lt_log(LT_LOG_WARN, "a kernel's stack may overflow: %s", error->text);
  return NULL;
}

void lt_cuda_unload(void *context, void *module) {
  LT_CUDA_RESULT(context, cuModuleUnload, module);
}

/* The driver marks the end of the parameters by refusing the next index. */
static lt_status read_parameters(void *context, struct lt_kernel_info *kernel) {
  for (;; kernel->parameter_count++) {
    size_t offset = 0, size = 0;
    cu_result result = LT_CUDA_RESULT(context, cuFuncGetParamInfo, kernel->native,
                                      kernel->parameter_count, &offset, &size);
    kernel->knows_parameters = result == LT_CUDA_ERROR_INVALID_VALUE;
    if (kernel->knows_parameters)
      return NULL;
    LT_TRY(lt_cuda_check("cuFuncGetParamInfo", result));
    struct lt_parameter *grown =
        lt_array_grow(kernel->parameters, kernel->parameter_count, sizeof *grown);
    if (!grown)
      return &lt_no_host_memory;
    kernel->parameters = grown;
    /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it is full only at a power of two */
    grown[kernel->parameter_count] = (struct lt_parameter){(uint32_t)offset, (uint32_t)size};
  }
}

lt_status lt_cuda_find_kernel(void *context, void *module, const struct lt_symbols *symbols,
                              const char *name, struct lt_kernel_info *kernel) {
  (void)symbols;
  cu_function function = NULL;
  LT_TRY(LT_CUDA_IN(context, cuModuleGetFunction, &function, module, name));
  kernel->native = function;
  LT_TRY(LT_CUDA_IN(context, cuFuncGetAttribute, (int *)&kernel->max_group_size,
                    LT_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
  LT_TRY(LT_CUDA_IN(context, cuFuncGetAttribute, (int *)&kernel->static_group_memory,
                    LT_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
  int groups = 0, items = 0;
  LT_TRY(
      LT_CUDA_IN(context, cuOccupancyMaxPotentialBlockSize, &groups, &items, function, NULL, 0, 0));
  kernel->resident_items = (uint32_t)(groups * items);
  return lt_cuda.cuFuncGetParamInfo ? read_parameters(context, kernel) : NULL;
}

lt_status lt_cuda_find_variable(void *context, void *module, const struct lt_symbols *symbols,
                                const char *name, void **address, size_t *size) {
  (void)symbols;
  cu_address found = 0;
  cu_result result = LT_CUDA_RESULT(context, cuModuleGetGlobal, &found, size, module, name);
  if (result == LT_CUDA_ERROR_INVALID_VALUE) /* the name is a kernel's */
    result = LT_CUDA_ERROR_NOT_FOUND;
  LT_TRY(lt_cuda_check("cuModuleGetGlobal", result));
  *address = (void *)found;
  return NULL;
}

/* Raises the kernel's limit to the device's maximum, once, so that threads which launch it with
 * different sizes cannot race. */
static lt_status opt_in_to_group_memory(struct lt_cuda_context *context,
                                        struct lt_kernel_info *kernel) {
  if (atomic_load(&kernel->large_group_memory_granted))
    return NULL;
  LT_TRY(LT_CUDA_IN(context, cuFuncSetAttribute, kernel->native,
                    LT_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                    context->max_group_memory - (int)kernel->static_group_memory));
  atomic_store(&kernel->large_group_memory_granted, true);
  return NULL;
}

enum { MAX_PADDING = 15 };

lt_status lt_cuda_launch(void *context, void *stream, struct lt_kernel_info *kernel,
                         const struct lt_launch *launch) {
  struct lt_cuda_context *cuda = context;
  if (LT_UNLIKELY(launch->group_memory + kernel->static_group_memory >
                  (size_t)cuda->default_group_memory))
    LT_TRY(opt_in_to_group_memory(cuda, kernel));
  size_t size = launch->arguments_size;
  void *packed[] = {(void *)LT_CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT, (void *)launch->arguments,
                    (void *)LT_CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT, &size,
                    (void *)LT_CU_LAUNCH_PARAM_END_AS_INT};
  /* The driver refuses arguments that include a struct's tail padding. If it is too old to report
   * the parameters, the core could not trim that, so the launch is retried one byte shorter. */
  for (size_t trimmed = 0;; trimmed++, size--) {
    cu_result result =
        LT_CUDA_RESULT(cuda, cuLaunchKernel, kernel->native, launch->groups[0], launch->groups[1],
                       launch->groups[2], launch->items[0], launch->items[1], launch->items[2],
                       (unsigned)launch->group_memory, stream, NULL, size ? packed : NULL);
    if (LT_LIKELY(result != LT_CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) || kernel->knows_parameters ||
        trimmed == MAX_PADDING || !size)
      return lt_cuda_check("cuLaunchKernel", result);
  }
}

/* The driver's callback has no user argument, so its input is thread-local. */
static LT_THREAD_LOCAL size_t asked_per_item;
static size_t group_memory_for(int group_size) { return asked_per_item * (size_t)group_size; }

lt_status lt_cuda_best_group_size(void *context, const struct lt_kernel_info *kernel,
                                  size_t group_memory_per_item, size_t *size) {
  int groups, items = 0;
  asked_per_item = lt_min(group_memory_per_item, UINT32_MAX);
  LT_TRY(LT_CUDA_IN(context, cuOccupancyMaxPotentialBlockSize, &groups, &items, kernel->native,
                    group_memory_per_item ? group_memory_for : NULL, 0, 0));
  if (items <= 0)
    return lt_no_group_fits(group_memory_per_item);
  *size = (size_t)items;
  return NULL;
}
