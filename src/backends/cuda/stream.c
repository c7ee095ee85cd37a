/* Implements lt_stream_ops with CUDA's streams and events. */
#include "backends/cuda/internal.h"

#include <string.h>

/* The stream is not ordered with the legacy default stream, which other libraries may keep busy. */
static lt_status stream_create(void *context, void **stream) {
  cu_stream created = NULL;
  LT_TRY(LT_CUDA_IN(context, cuStreamCreate, &created, LT_CU_STREAM_NON_BLOCKING));
  *stream = created;
  return NULL;
}

static void stream_destroy(void *context, void *stream) {
  LT_CUDA_RESULT(context, cuStreamDestroy, stream);
}

static lt_status poll_result(const char *call, cu_result result, bool *done) {
  if (result != LT_CUDA_ERROR_NOT_READY)
    LT_TRY(lt_cuda_check(call, result));
  *done = result == LT_CUDA_SUCCESS;
  return NULL;
}

/* The driver flushes the output of kernels' printf when the host synchronises, but not at a query
 * and not at exit. So a query that finds the work over has to synchronise as well. */
static bool must_flush_printf(struct lt_cuda_context *context, cu_result poll) {
  return atomic_load_explicit(&context->may_print, memory_order_relaxed) &&
         poll != LT_CUDA_ERROR_NOT_READY;
}

static lt_status stream_poll(void *context, void *stream, bool *done) {
  cu_result result = LT_CUDA_RESULT(context, cuStreamQuery, stream);
  if (LT_UNLIKELY(must_flush_printf(context, result)))
    LT_CUDA_RESULT(context, cuStreamSynchronize, stream);
  return poll_result("cuStreamQuery", result, done);
}

/* If this fails, or another library has enabled access already, the driver still copies: at worst
 * through the host. */
static void try_peer_access(struct lt_cuda_context *from, const struct lt_cuda_context *to) {
  uint64_t peer = (uint64_t)1 << to->index;
  int possible = 0;
  if (!(atomic_fetch_or(&from->peers_tried, peer) & peer) &&
      !lt_cuda.cuDeviceCanAccessPeer(&possible, from->device, to->device) && possible)
    LT_CUDA_RESULT(from, cuCtxEnablePeerAccess, to->primary, 0);
}

static lt_status copy(void *context, void *stream, void *to, void *to_context, const void *from,
                      void *from_context, size_t size) {
  struct lt_cuda_context *target = to_context, *source = from_context;
  if (!source)
    return LT_CUDA_IN(context, cuMemcpyHtoDAsync, (cu_address)to, from, size, stream);
  if (!target)
    return LT_CUDA_IN(context, cuMemcpyDtoHAsync, to, (cu_address)from, size, stream);
  if (target == source)
    return LT_CUDA_IN(context, cuMemcpyDtoDAsync, (cu_address)to, (cu_address)from, size, stream);
  try_peer_access(context, context == target ? source : target);
  return LT_CUDA_IN(context, cuMemcpyPeerAsync, (cu_address)to, target->primary, (cu_address)from,
                    source->primary, size, stream);
}

static lt_status fill(void *context, void *stream, void *to, const void *pattern, size_t width,
                      size_t size) {
  uint32_t value = 0;
  memcpy(&value, pattern, width); /* x86-64 and AArch64 are little-endian */
  if (width == 1)
    return LT_CUDA_IN(context, cuMemsetD8Async, (cu_address)to, (uint8_t)value, size, stream);
  if (width == 2)
    return LT_CUDA_IN(context, cuMemsetD16Async, (cu_address)to, (uint16_t)value, size / 2, stream);
  return LT_CUDA_IN(context, cuMemsetD32Async, (cu_address)to, value, size / 4, stream);
}

/* The flag on the event makes waiting for it sleep, whatever the context's flags are. */
static lt_status event_create(void *context, bool timed, void **event) {
  cu_event created = NULL;
  LT_TRY(LT_CUDA_IN(context, cuEventCreate, &created,
                    LT_CU_EVENT_BLOCKING_SYNC | (timed ? 0 : LT_CU_EVENT_DISABLE_TIMING)));
  *event = created;
  return NULL;
}

static void event_destroy(void *context, void *event) {
  LT_CUDA_RESULT(context, cuEventDestroy, event);
}

static lt_status event_record(void *context, void *event, void *stream) {
  return LT_CUDA_IN(context, cuEventRecord, event, stream);
}

static lt_status event_poll(void *context, void *event, bool *done) {
  cu_result result = LT_CUDA_RESULT(context, cuEventQuery, event);
  if (LT_UNLIKELY(must_flush_printf(context, result)))
    LT_CUDA_RESULT(context, cuEventSynchronize, event);
  return poll_result("cuEventQuery", result, done);
}

static lt_status event_sync(void *context, void *event) {
  return LT_CUDA_IN(context, cuEventSynchronize, event);
}

static lt_status event_elapsed(void *context, void *start, void *end, int64_t *nanoseconds) {
  float milliseconds = 0;
  LT_TRY(LT_CUDA_IN(context, cuEventElapsedTime, &milliseconds, start, end));
  *nanoseconds = (int64_t)(milliseconds * 1e6);
  return NULL;
}

static lt_status stream_wait_event(void *context, void *stream, void *event) {
  return LT_CUDA_IN(context, cuStreamWaitEvent, stream, event, 0);
}

/* If waiting fails too, the context has faulted or shut down, and its work will never run. */
static void *record_all_work(void *context) {
  const struct lt_cuda_context *cuda = context;
  void *event = NULL;
  if (lt_cuda.cuCtxRecordEvent && !event_create(context, false, &event)) {
    if (!LT_CUDA_RESULT(cuda, cuCtxRecordEvent, cuda->primary, event))
      return event;
    event_destroy(context, event);
  }
  LT_CUDA_RESULT(cuda, cuCtxSynchronize, );
  return NULL;
}

static lt_status sync_native(void *context, void *native) {
  return LT_CUDA_IN(context, cuStreamSynchronize, native);
}

const struct lt_stream_ops lt_cuda_streams = {
    .wake_ns = 150000, /* what a blocking wait adds to a kernel on an H200 in a virtual machine */
    .create = stream_create,
    .destroy = stream_destroy,
    .poll = stream_poll,
    .copy = copy,
    .pinned_extent = lt_cuda_pinned_extent,
    .fill = fill,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .event_record = event_record,
    .event_poll = event_poll,
    .event_sync = event_sync,
    .event_elapsed = event_elapsed,
    .wait_event = stream_wait_event,
    .record_all_work = record_all_work,
    .sync_native = sync_native,
    .hides_faulting_kernel = true,
};
