/* Implements events, each of which marks a point in a stream. */
#include "stream.h"

struct CUevent_st {
  handle handle;
  unsigned flags;
  stream_point point;
  uint64_t recordings, reached_at;
};

typedef struct {
  work work;
  cu_event event;
  uint64_t recording;
} marker;

static void run_marker(work *item) {
  const marker *reached = (marker *)item;
  if (reached->event->recordings == reached->recording)
    reached->event->reached_at = nanoseconds_now();
}

cu_result cuEventCreate(cu_event *event, unsigned flags) {
  ENTER(cuEventCreate, NEEDS_CONTEXT);
  if (!event || flags > (LT_CU_EVENT_BLOCKING_SYNC | LT_CU_EVENT_DISABLE_TIMING))
    return LT_CUDA_ERROR_INVALID_VALUE;
  *event = handle_create(sizeof **event, "event", current_context);
  (*event)->flags = flags;
  control_add(CUDA_DOUBLE_LIVE_EVENTS, current_context, 1);
  return LT_CUDA_SUCCESS;
}

cu_result cuEventDestroy_v2(cu_event event) {
  ENTER(cuEventDestroy, NEEDS_CONTEXT);
  TRY(handle_check(event, "event"));
  event->handle.kind = NULL;
  control_add(CUDA_DOUBLE_LIVE_EVENTS, event->handle.context, -1);
  return LT_CUDA_SUCCESS;
}

cu_result cuEventRecord(cu_event event, cu_stream stream) {
  ENTER(cuEventRecord, NEEDS_INIT);
  TRY(handle_check(event, "event"));
  TRY(stream_resolve(&stream));
  if (event->handle.context != stream_context(stream))
    return LT_CUDA_ERROR_INVALID_HANDLE;
  marker *item = must_allocate(sizeof *item);
  *item = (marker){{.run = run_marker}, event, ++event->recordings};
  event->point = stream_submit(stream, &item->work);
  return LT_CUDA_SUCCESS;
}

cu_result cuCtxRecordEvent(cu_context context, cu_event event) {
  ENTER(cuCtxRecordEvent, NEEDS_INIT);
  if (!context_is_active(context))
    return LT_CUDA_ERROR_INVALID_CONTEXT;
  TRY(context->fault);
  TRY(handle_check(event, "event"));
  if (event->handle.context != context)
    return LT_CUDA_ERROR_INVALID_HANDLE;
  event->recordings++;
  event->point = context_end(context);
  return LT_CUDA_SUCCESS;
}

cu_result cuEventQuery(cu_event event) {
  ENTER(cuEventQuery, NEEDS_INIT);
  TRY(handle_check(event, "event"));
  return point_poll(event->point);
}

cu_result cuEventSynchronize(cu_event event) {
  ENTER(cuEventSynchronize, NEEDS_INIT);
  TRY(handle_check(event, "event"));
  return show_output(point_wait(event->point));
}

cu_result cuEventElapsedTime(float *milliseconds, cu_event start, cu_event end) {
  ENTER(cuEventElapsedTime, NEEDS_CONTEXT);
  TRY(handle_check(start, "event"));
  TRY(handle_check(end, "event"));
  if (!milliseconds)
    return LT_CUDA_ERROR_INVALID_VALUE;
  if (!start->recordings || !end->recordings || start->handle.context != end->handle.context ||
      ((start->flags | end->flags) & LT_CU_EVENT_DISABLE_TIMING))
    return LT_CUDA_ERROR_INVALID_HANDLE;
  if (!point_is_reached(start->point) || !point_is_reached(end->point))
    return LT_CUDA_ERROR_NOT_READY;
  *milliseconds = (float)(int64_t)(end->reached_at - start->reached_at) / 1e6f;
  return LT_CUDA_SUCCESS;
}

cu_result cuStreamWaitEvent(cu_stream stream, cu_event event, unsigned flags) {
  ENTER(cuStreamWaitEvent, NEEDS_INIT);
  TRY(stream_resolve(&stream));
  TRY(handle_check(event, "event"));
  if (flags)
    return LT_CUDA_ERROR_INVALID_VALUE;
  stream_submit_wait(stream, event->point);
  return LT_CUDA_SUCCESS;
}
