/* Implements primary contexts, and keeps each thread's current context. */
#include "region.h"
#include "stream.h"

static bool is_context(cu_context context) {
  for (int i = 0; i < device_count; i++)
    if (context == &devices[i])
      return true;
  return false;
}

bool context_is_active(cu_context context) { return is_context(context) && context->retained; }

static cu_result check_device(cu_device device) {
  return device < 0 || device >= device_count ? LT_CUDA_ERROR_INVALID_DEVICE : LT_CUDA_SUCCESS;
}

static cu_result create(cu_context context) {
  if (context->is.broken)
    return LT_CUDA_ERROR_UNKNOWN;
  if (context->is.no_context)
    return LT_CUDA_ERROR_ECC_UNCORRECTABLE;
  if (context->is.prohibited)
    return LT_CUDA_ERROR_DEVICE_UNAVAILABLE;
  context->limits[LT_CU_LIMIT_STACK_SIZE] = 1024;
  context->limits[LT_CU_LIMIT_PRINTF_FIFO_SIZE] = 1 << 20;
  context->limits[LT_CU_LIMIT_MALLOC_HEAP_SIZE] = 8 << 20;
  context->default_stream = stream_create(context, true);
  control_add(CUDA_DOUBLE_CONTEXTS_CREATED, context, 1);
  log_event("context created device=%d", context->is.serial);
  return LT_CUDA_SUCCESS;
}

/* The last release also destroys everything that was created in the context. */
static void destroy(cu_context context) {
  handles_destroy(context);
  regions_destroy(context);
  const cuda_double_counter levels[] = {CUDA_DOUBLE_LIVE_STREAMS, CUDA_DOUBLE_LIVE_EVENTS,
                                        CUDA_DOUBLE_LIVE_MODULES};
  for (size_t i = 0; i < COUNT_OF(levels); i++)
    control_add(levels[i], context, -(int64_t)control_count(levels[i], context->is.serial));
  for (int i = 0; i < device_count; i++)
    devices[i].peers &= ~(1u << context->ordinal);
  *context = (struct CUctx_st){.ordinal = context->ordinal, .is = context->is};
  log_event("context destroyed device=%d", context->is.serial);
}

cu_result cuDevicePrimaryCtxRetain(cu_context *context, cu_device device) {
  ENTER(cuDevicePrimaryCtxRetain, NEEDS_INIT);
  if (!context)
    return LT_CUDA_ERROR_INVALID_VALUE;
  TRY(check_device(device));
  if (!devices[device].retained)
    TRY(create(&devices[device]));
  devices[device].retained++;
  *context = &devices[device];
  return LT_CUDA_SUCCESS;
}

cu_result cuDevicePrimaryCtxRelease_v2(cu_device device) {
  ENTER(cuDevicePrimaryCtxRelease, NEEDS_INIT);
  TRY(check_device(device));
  cu_context context = &devices[device];
  if (context->retained == 1)
    context_drain(context);
  if (!context->retained)
    return LT_CUDA_ERROR_INVALID_CONTEXT;
  if (--context->retained == 0)
    destroy(context);
  return LT_CUDA_SUCCESS;
}

cu_result cuDevicePrimaryCtxGetState(cu_device device, unsigned *flags, int *active) {
  ENTER(cuDevicePrimaryCtxGetState, NEEDS_INIT);
  TRY(check_device(device));
  if (!flags || !active)
    return LT_CUDA_ERROR_INVALID_VALUE;
  *flags = devices[device].flags;
  *active = devices[device].retained != 0;
  return LT_CUDA_SUCCESS;
}

cu_result cuDevicePrimaryCtxSetFlags_v2(cu_device device, unsigned flags) {
  ENTER(cuDevicePrimaryCtxSetFlags, NEEDS_INIT);
  TRY(check_device(device));
  devices[device].flags = flags;
  return LT_CUDA_SUCCESS;
}

cu_result cuCtxGetCurrent(cu_context *context) {
  ENTER(cuCtxGetCurrent, NEEDS_INIT);
  if (!context)
    return LT_CUDA_ERROR_INVALID_VALUE;
  *context = current_context;
  return LT_CUDA_SUCCESS;
}

cu_result cuCtxSetCurrent(cu_context context) {
  ENTER(cuCtxSetCurrent, NEEDS_INIT);
  if (context && !is_context(context))
    return LT_CUDA_ERROR_INVALID_CONTEXT;
  current_context = context;
  return LT_CUDA_SUCCESS;
}

cu_result cuCtxGetDevice(cu_device *device) {
  ENTER(cuCtxGetDevice, NEEDS_CONTEXT);
  if (!device)
    return LT_CUDA_ERROR_INVALID_VALUE;
  *device = current_context->ordinal;
  return LT_CUDA_SUCCESS;
}

cu_result cuCtxSynchronize(void) {
  ENTER(cuCtxSynchronize, NEEDS_CONTEXT);
  context_drain(current_context);
  return show_output(current_context->fault);
}

static size_t *find_limit(cu_enum limit) {
  if (limit >= COUNT_OF(current_context->limits))
    die("context limit %u is not modelled", limit);
  return &current_context->limits[limit];
}

cu_result cuCtxGetLimit(size_t *value, cu_enum limit) {
  ENTER(cuCtxGetLimit, NEEDS_CONTEXT);
  if (!value)
    return LT_CUDA_ERROR_INVALID_VALUE;
  *value = *find_limit(limit);
  return LT_CUDA_SUCCESS;
}

cu_result cuCtxSetLimit(cu_enum limit, size_t value) {
  ENTER(cuCtxSetLimit, NEEDS_CONTEXT);
  if (limit == LT_CU_LIMIT_MALLOC_HEAP_SIZE && current_context->heap_is_fixed)
    return LT_CUDA_ERROR_INVALID_VALUE;
  if (limit == LT_CU_LIMIT_STACK_SIZE && value > 512 << 10)
    return LT_CUDA_ERROR_INVALID_VALUE;
  if (value > current_context->is.memory)
    return LT_CUDA_ERROR_OUT_OF_MEMORY;
  *find_limit(limit) = value;
  log_event("limit set device=%d limit=%u value=%zu", current_context->is.serial, limit, value);
  return LT_CUDA_SUCCESS;
}

cu_result cuCtxEnablePeerAccess(cu_context peer, unsigned flags) {
  ENTER(cuCtxEnablePeerAccess, NEEDS_CONTEXT);
  if (!context_is_active(peer) || peer == current_context)
    return LT_CUDA_ERROR_INVALID_CONTEXT;
  if (flags)
    return LT_CUDA_ERROR_INVALID_VALUE;
  if (!devices_can_peer(current_context, peer))
    return LT_CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
  if (current_context->peers >> peer->ordinal & 1)
    return LT_CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
  current_context->peers |= 1u << peer->ordinal;
  log_event("peer enabled device=%d peer=%d", current_context->is.serial, peer->is.serial);
  return LT_CUDA_SUCCESS;
}
