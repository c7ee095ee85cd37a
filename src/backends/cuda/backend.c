/* The CUDA backend's table of operations, and the code that lists, describes and opens
 * NVIDIA GPUs. */
#include "backends/cuda/internal.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static lt_status cuda_start(unsigned *count, struct lt_name *version) {
  int devices, number;
  LT_TRY(lt_cuda_load_driver());
  LT_TRY(LT_CUDA(cuInit, 0));
  LT_TRY(LT_CUDA(cuDriverGetVersion, &number));
  LT_TRY(LT_CUDA(cuDeviceGetCount, &devices));
  *count = (unsigned)devices;
  snprintf(version->text, sizeof version->text, "CUDA %d.%d", number / 1000, number % 1000 / 10);
  return NULL;
}

static bool cuda_has_started(void) {
  void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (!library)
    return false;
  cu_result (*count)(int *) = (cu_result (*)(int *))dlsym(library, "cuDeviceGetCount");
  bool has_started = count && count(&(int){0}) != LT_CUDA_ERROR_NOT_INITIALIZED;
  dlclose(library);
  return has_started;
}

/* Writes the UUID as nvidia-smi and CUDA_VISIBLE_DEVICES spell it. The driver tells of a MIG
 * instance only in its name, as in "NVIDIA A100-SXM4-40GB MIG 1g.5gb". */
static lt_status read_uid(cu_device device, const char *name, char *uid) {
  unsigned char bytes[16];
  LT_TRY(LT_CUDA(cuDeviceGetUuid, (cu_uuid *)bytes, device));
  uid += sprintf(uid, "%s", strstr(name, " MIG ") ? "MIG" : "GPU");
  for (int i = 0; i < 16; i++)
    uid += sprintf(uid, "%s%02x", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "", bytes[i]);
  return NULL;
}

static lt_status read_attributes(cu_device device, struct lt_device_info *info) {
  uint32_t mode, major, minor, group_memory, pageable;
  const struct {
    cu_enum attribute;
    uint32_t *value;
  } wanted[] = {
      {LT_CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, &mode},
      {LT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
      {LT_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
      {LT_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &group_memory},
      {LT_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, &pageable},
      {LT_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &info->compute_units},
      {LT_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &info->threads_per_unit},
      {LT_CU_DEVICE_ATTRIBUTE_WARP_SIZE, &info->warp_size},
      {LT_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &info->max_group_size},
      {LT_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &info->max_items[0]},
      {LT_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &info->max_items[1]},
      {LT_CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &info->max_items[2]},
      {LT_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &info->max_groups[0]},
      {LT_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &info->max_groups[1]},
      {LT_CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &info->max_groups[2]},
  };
  for (size_t i = 0; i < LT_COUNT(wanted); i++)
    LT_TRY(LT_CUDA(cuDeviceGetAttribute, (int *)wanted[i].value, wanted[i].attribute, device));
  if (mode == LT_CU_COMPUTEMODE_PROHIBITED)
    return lt_error_with_remedy(
        lt_fail(LT_ERR_INVALID_DEVICE, "its compute mode is set to prohibited"),
        "have an administrator run `nvidia-smi -c DEFAULT`");
  info->target = (struct lt_target){.family = LT_FAMILY_NVIDIA, .processor = 10 * major + minor};
  info->group_memory = lt_max(group_memory, 48 * LT_KIB); /* old GPUs have nothing to opt in to */
  info->has_half_precision = info->target.processor >= 53;
  info->has_fma = true;
  info->reaches_host_memory = pageable;
  return NULL;
}

static lt_status cuda_describe(unsigned index, struct lt_device_info *info) {
  cu_device device;
  size_t memory;
  LT_TRY(LT_CUDA(cuDeviceGet, &device, (int)index));
  LT_TRY(LT_CUDA(cuDeviceGetName, info->name, (int)sizeof info->name - 1, device));
  LT_TRY(LT_CUDA(cuDeviceTotalMem, &memory, device));
  LT_TRY(read_uid(device, info->name, info->uid));
  info->memory = memory;
  info->timer_hz = 1000000000;
  info->vendor_id = 0x10de;
  snprintf(info->vendor, sizeof info->vendor, "NVIDIA");
  return read_attributes(device, info);
}

static lt_status cuda_query(unsigned index, void *context, enum lt_query what, uint64_t *value) {
  if (what == LT_QUERY_NATIVE_CONTEXT) {
    *value = (uintptr_t)((struct lt_cuda_context *)context)->primary;
  } else if (what == LT_QUERY_FREE_MEMORY) {
    size_t available = 0, total;
    LT_TRY(LT_CUDA_IN(context, cuMemGetInfo, &available, &total));
    *value = available;
  } else {
    cu_device device;
    int kilohertz;
    cu_enum clock = what == LT_QUERY_CLOCK_MHZ ? LT_CU_DEVICE_ATTRIBUTE_CLOCK_RATE
                                               : LT_CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE;
    LT_TRY(LT_CUDA(cuDeviceGet, &device, (int)index));
    LT_TRY(LT_CUDA(cuDeviceGetAttribute, &kilohertz, clock, device));
    *value = (uint64_t)kilohertz / 1000;
  }
  return NULL;
}

/* The primary context is the one that cuBLAS, MPI and the rest use too, so its flags are left
 * alone. */
static lt_status retain(struct lt_cuda_context *context) {
  LT_TRY(LT_CUDA(cuDeviceGet, &context->device, (int)context->index));
  LT_TRY(LT_CUDA(cuDeviceGetAttribute, &context->default_group_memory,
                 LT_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, context->device));
  LT_TRY(LT_CUDA(cuDeviceGetAttribute, &context->max_group_memory,
                 LT_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, context->device));
  return LT_CUDA(cuDevicePrimaryCtxRetain, &context->primary, context->device);
}

static lt_status cuda_open(unsigned index, void **out) {
  struct lt_cuda_context *context = calloc(1, sizeof *context);
  if (!context)
    return &lt_no_host_memory;
  context->index = index;
  lt_status error = retain(context);
  if (error)
    free(context);
  else
    *out = context;
  return error;
}

static void cuda_make_current(void *context) {
  cu_context current = NULL, wanted = ((struct lt_cuda_context *)context)->primary;
  if (!lt_cuda.cuCtxGetCurrent(&current) && current && current == lt_cuda_left_current &&
      !lt_cuda.cuCtxSetCurrent(wanted))
    lt_cuda_left_current = wanted;
}

static lt_status cuda_set_limit(void *context, enum lt_limit limit, size_t size) {
  cu_enum which = limit == LT_LIMIT_STACK ? LT_CU_LIMIT_STACK_SIZE : LT_CU_LIMIT_MALLOC_HEAP_SIZE;
  LT_TRY(LT_CUDA_IN(context, cuCtxSetLimit, which, size));
  if (limit == LT_LIMIT_STACK)
    atomic_store(&((struct lt_cuda_context *)context)->has_chosen_stack, true);
  return NULL;
}

const struct lt_backend lt_cuda_backend = {
    .name = "cuda",
    .title = "CUDA",
    .vendor = "NVIDIA",
    .start = cuda_start,
    .describe = cuda_describe,
    .query = cuda_query,
    .open = cuda_open,
    .alloc = lt_cuda_alloc,
    .free = lt_cuda_free,
    .load = lt_cuda_load,
    .unload = lt_cuda_unload,
    .find_kernel = lt_cuda_find_kernel,
    .find_variable = lt_cuda_find_variable,
    .launch = lt_cuda_launch,
    .streams = &lt_cuda_streams,
    .has_started = cuda_has_started,
    .pin = lt_cuda_pin,
    .unpin = lt_cuda_unpin,
    .make_current = cuda_make_current,
    .set_limit = cuda_set_limit,
    .best_group_size = lt_cuda_best_group_size,
    .libraries = (const char *const[]){"libcuda.so", "libnvidia-ptxjitcompiler.so", NULL},
};
