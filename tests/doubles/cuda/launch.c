/* Implements the driver calls that describe kernels, and checks and runs launches. */
#include "module.h"
#include "region.h"
#include "stream.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
  work work;
  ptx_launch launch;
  _Alignas(16) unsigned char parameters[];
} kernel_run;

static cu_result check_function(cu_function function) {
  TRY(handle_check(function, "function"));
  return function->handle.context == current_context ? LT_CUDA_SUCCESS
                                                     : LT_CUDA_ERROR_INVALID_HANDLE;
}

static int thread_limit(cu_function function) {
  uint32_t limit = function->kernel->signature.max_threads;
  return limit && limit < MAX_BLOCK_THREADS ? (int)limit : MAX_BLOCK_THREADS;
}

cu_result cuFuncGetAttribute(int *value, cu_enum attribute, cu_function function) {
  ENTER(cuFuncGetAttribute, NEEDS_CONTEXT);
  TRY(check_function(function));
  if (!value)
    return LT_CUDA_ERROR_INVALID_VALUE;
  if (attribute == LT_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
    *value = thread_limit(function);
  else if (attribute == LT_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)
    *value = (int)function->kernel->signature.shared_size;
  else if (attribute == LT_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    *value = function->dynamic_shared_limit;
  else
    die("function attribute %u is not modelled", attribute);
  return LT_CUDA_SUCCESS;
}

cu_result cuFuncSetAttribute(cu_function function, cu_enum attribute, int value) {
  ENTER(cuFuncSetAttribute, NEEDS_CONTEXT);
  TRY(check_function(function));
  if (attribute != LT_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
    die("setting function attribute %u is not modelled", attribute);
  int room = device_shared_limit(current_context) - (int)function->kernel->signature.shared_size;
  if (value < 0 || value > room)
    return LT_CUDA_ERROR_INVALID_VALUE;
  function->dynamic_shared_limit = value;
  return LT_CUDA_SUCCESS;
}

cu_result cuFuncGetParamInfo(cu_function function, size_t index, size_t *offset, size_t *size) {
  ENTER(cuFuncGetParamInfo, NEEDS_CONTEXT);
  TRY(check_function(function));
  const ptx_signature *signature = &function->kernel->signature;
  if (!offset || index >= signature->parameter_count)
    return LT_CUDA_ERROR_INVALID_VALUE;
  *offset = signature->parameters[index].offset;
  if (size)
    *size = signature->parameters[index].size;
  return LT_CUDA_SUCCESS;
}

/* Each quarter of a multiprocessor has 512 registers for each lane, allocated in units of 8. */
static int resident_threads(cu_function function) {
  int most = device_resident_threads(current_context);
  int registers = (int)round_up(function->kernel->signature.registers, 8);
  return registers && 512 / registers * 4 * 32 < most ? 512 / registers * 4 * 32 : most;
}

cu_result cuOccupancyMaxPotentialBlockSize(int *blocks, int *threads, cu_function function,
                                           cu_shared_size_fn shared_for, size_t shared, int limit) {
  ENTER(cuOccupancyMaxPotentialBlockSize, NEEDS_CONTEXT);
  TRY(check_function(function));
  if (!blocks || !threads || limit < 0)
    return LT_CUDA_ERROR_INVALID_VALUE;
  int size = limit && limit < thread_limit(function) ? limit : thread_limit(function);
  if (size > resident_threads(function))
    size = resident_threads(function);
  while (shared_for && size > 32 && shared_for(size) > (size_t)function->dynamic_shared_limit)
    size = (size - 1) / 32 * 32;
  if (shared_for)
    shared = shared_for(size);
  int resident = resident_threads(function) / (int)round_up((uint64_t)size, 32);
  bool fits = shared <= (size_t)function->dynamic_shared_limit;
  *threads = fits ? size : 0;
  *blocks = fits ? (resident < 32 ? resident : 32) * current_context->is.multiprocessors : 0;
  return LT_CUDA_SUCCESS;
}

static bool find_pageable(uint64_t address, ptx_span *out) {
  uint64_t size = (uint64_t)sysconf(_SC_PAGESIZE), start = address / size * size;
  *out = (ptx_span){start, size, (unsigned char *)(uintptr_t)start};
  return start && !is_device_address(address) && msync(out->bytes, size, MS_ASYNC) == 0;
}

static bool find_memory(void *device, uint64_t address, ptx_span *out) {
  cu_context context = device;
  driver_lock();
  region *holder = region_find(address, 1);
  bool found = holder && region_is_visible(holder, context);
  if (context->is.pageable && !is_device_address(address))
    found = find_pageable(address, out);
  else if (found)
    *out = (ptx_span){holder->start, holder->size, region_bytes(holder, holder->start)};
  driver_unlock();
  return found;
}

static uint64_t allocate_on_heap(void *device, uint64_t size) {
  driver_lock();
  const region *block = region_create(REGION_HEAP, device, size ? size : 1, NULL);
  uint64_t address = block ? block->start : 0;
  driver_unlock();
  return address;
}

static bool free_on_heap(void *device, uint64_t address) {
  driver_lock();
  region *block = region_find(address, 1);
  bool valid =
      block && block->kind == REGION_HEAP && block->start == address && block->context == device;
  if (valid)
    region_destroy(block);
  driver_unlock();
  return valid;
}

static char *pending_output;
static size_t pending_output_size;

static void keep_output(const char *text, size_t size) {
  driver_lock();
  pending_output = must_resize(pending_output, pending_output_size + size + 1);
  memcpy(pending_output + pending_output_size, text, size);
  pending_output_size += size;
  driver_unlock();
}

cu_result show_output(cu_result result) {
  if (pending_output_size) {
    fwrite(pending_output, 1, pending_output_size, stdout);
    fflush(stdout);
  }
  pending_output_size = 0;
  return result;
}

static void run_kernel(work *item) {
  static const cu_result results[] = {
      [PTX_ILLEGAL_ADDRESS] = LT_CUDA_ERROR_ILLEGAL_ADDRESS,
      [PTX_MISALIGNED_ADDRESS] = LT_CUDA_ERROR_MISALIGNED_ADDRESS,
      [PTX_INVALID_PC] = LT_CUDA_ERROR_INVALID_PC,
      [PTX_TRAPPED] = LT_CUDA_ERROR_LAUNCH_FAILED,
      [PTX_ASSERTED] = LT_CUDA_ERROR_ASSERT,
  };
  const ptx_launch *launch = &((kernel_run *)item)->launch;
  cu_context context = launch->device;
  driver_unlock();
  ptx_outcome outcome = ptx_run(launch);
  driver_lock();
  if (outcome.fault && !context->fault) {
    context->fault = results[outcome.fault];
    log_event("fault device=%d kernel=%s result=%u address=%#llx instruction=%s",
              context->is.serial, launch->kernel->name, context->fault, (cu_address)outcome.address,
              outcome.instruction);
  }
}

static cu_result check_shape(cu_function function, const ptx_launch *launch) {
  const uint32_t *grid = launch->grid, *block = launch->block;
  const uint32_t *required = function->kernel->signature.required_block;
  const uint32_t grid_limits[] = {INT_MAX, MAX_GRID_HEIGHT, MAX_GRID_HEIGHT};
  const uint32_t block_limits[] = {MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, MAX_BLOCK_DEPTH};
  for (int axis = 0; axis < 3; axis++)
    if (!grid[axis] || grid[axis] > grid_limits[axis] || !block[axis] ||
        block[axis] > block_limits[axis] || (required[axis] && block[axis] != required[axis]))
      return LT_CUDA_ERROR_INVALID_VALUE;
  if (block[0] * block[1] * block[2] > (uint32_t)thread_limit(function) ||
      launch->dynamic_shared > (int64_t)function->dynamic_shared_limit)
    return LT_CUDA_ERROR_INVALID_VALUE;
  return LT_CUDA_SUCCESS;
}

static cu_result find_packed(void **extra, size_t expected, const void **out_buffer) {
  const void *buffer = NULL;
  const size_t *size = NULL;
  for (; (uintptr_t)extra[0] != LT_CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
    if ((uintptr_t)extra[0] == LT_CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
      buffer = extra[1];
    else if ((uintptr_t)extra[0] == LT_CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
      size = extra[1];
    else
      return LT_CUDA_ERROR_INVALID_VALUE;
  }
  if (size && *size > expected)
    return LT_CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  if (expected && (!buffer || !size || *size < expected))
    return LT_CUDA_ERROR_INVALID_VALUE;
  *out_buffer = buffer;
  return LT_CUDA_SUCCESS;
}

static cu_result submit(ptx_launch launch, cu_stream stream, void **values, void **extra) {
  const ptx_signature *signature = &launch.kernel->signature;
  uint32_t count = signature->parameter_count;
  const ptx_slot *slots = signature->parameters;
  launch.parameters_size = count ? slots[count - 1].offset + slots[count - 1].size : 0;
  const void *packed = NULL;
  if ((values && extra) || (count && !values && !extra))
    return LT_CUDA_ERROR_INVALID_VALUE;
  if (extra)
    TRY(find_packed(extra, launch.parameters_size, &packed));
  if (!launch.kernel->code)
    die("kernel %s cannot run, because its cubin holds no PTX: build it with -lineinfo",
        launch.kernel->name);
  kernel_run *run = must_allocate(sizeof *run + launch.parameters_size);
  if (packed)
    memcpy(run->parameters, packed, launch.parameters_size);
  for (uint32_t i = 0; values && i < count; i++)
    memcpy(run->parameters + slots[i].offset, values[i], slots[i].size);
  run->work.run = run_kernel;
  run->launch = launch;
  run->launch.parameters = run->parameters;
  stream_submit(stream, &run->work);
  return LT_CUDA_SUCCESS;
}

cu_result cuLaunchKernel(cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                         cu_stream stream, void **values, void **extra) {
  ENTER(cuLaunchKernel, NEEDS_CONTEXT);
  cu_context context = current_context;
  TRY(check_function(function));
  TRY(stream_resolve(&stream));
  if (stream_context(stream) != context)
    return LT_CUDA_ERROR_INVALID_HANDLE;
  static uint32_t launches;
  ptx_launch launch = {.program = function->module->program,
                       .number = ++launches,
                       .kernel = function->kernel,
                       .grid = {grid_x, grid_y, grid_z},
                       .block = {block_x, block_y, block_z},
                       .dynamic_shared = shared,
                       .multiprocessors = (uint32_t)context->is.multiprocessors,
                       .stack_limit = (uint32_t)context->limits[LT_CU_LIMIT_STACK_SIZE],
                       .device = context,
                       .find = find_memory,
                       .allocate = allocate_on_heap,
                       .release = free_on_heap,
                       .print = keep_output,
                       .stress = stress_seed ? stress_seed++ : 0,
                       .poisons_races = poisons_races};
  show_output(0);
  TRY(check_shape(function, &launch));
  TRY(submit(launch, stream, values, extra));
  context->heap_is_fixed |= function->kernel->signature.uses_heap;
  control_add(CUDA_DOUBLE_LAUNCHES, context, 1);
  log_event("launch device=%d kernel=%s grid=%u,%u,%u block=%u,%u,%u shared=%u", context->is.serial,
            function->kernel->name, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared);
  return LT_CUDA_SUCCESS;
}
