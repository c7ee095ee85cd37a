/* Implements streams, as lists of work that runs only when a wait or a poll needs it. */
#include "stream.h"

#include <pthread.h>
#include <stdlib.h>

struct CUstream_st {
  handle handle;
  bool is_default, follows_default, is_running;
  work *first, *last;
  uint64_t submitted, completed;
  uint64_t polls;      /* Consecutive polls that found the work unfinished. */
  cu_stream next_busy; /* Among the streams with unfinished work. */
};

static cu_stream busy_streams;

cu_stream stream_create(cu_context context, bool is_default) {
  cu_stream stream = handle_create(sizeof *stream, "stream", context);
  stream->is_default = is_default;
  return stream;
}

cu_context stream_context(cu_stream stream) { return stream->handle.context; }

cu_result stream_resolve(cu_stream *stream) {
  if ((uintptr_t)*stream == 2)
    die("the per-thread default stream is not modelled");
  if ((uintptr_t)*stream <= 1) {
    if (!context_is_active(current_context))
      return LT_CUDA_ERROR_INVALID_CONTEXT;
    *stream = current_context->default_stream;
  }
  TRY(handle_check(*stream, "stream"));
  return stream_context(*stream)->fault;
}

stream_point stream_end(cu_stream stream) { return (stream_point){stream, stream->submitted}; }

bool point_is_reached(stream_point point) {
  return !point.stream || point.stream->completed >= point.count;
}

static void append(cu_stream stream, work *item) {
  item->stream = stream;
  if (stream->first) {
    stream->last->next = item;
  } else {
    stream->first = item;
    stream->polls = 0;
    stream->next_busy = busy_streams;
    busy_streams = stream;
  }
  stream->last = item;
  stream->submitted++;
  control_add(CUDA_DOUBLE_PENDING_WORK, stream_context(stream), 1);
}

void stream_submit_wait(cu_stream stream, stream_point after) {
  work *item = must_allocate(sizeof *item);
  item->after = after;
  append(stream, item);
}

/* The default stream synchronises with every stream made without CU_STREAM_NON_BLOCKING. */
static void order_with_default_stream(cu_stream stream) {
  for (cu_stream other = busy_streams; other; other = other->next_busy)
    if (stream_context(other) == stream_context(stream) &&
        ((stream->is_default && other->follows_default) ||
         (stream->follows_default && other->is_default)))
      stream_submit_wait(stream, stream_end(other));
}

stream_point stream_submit(cu_stream stream, work *item) {
  order_with_default_stream(stream);
  append(stream, item);
  return stream_end(stream);
}

static void run_and_retire(work *item) {
  cu_stream stream = item->stream;
  if (item->run && !stream_context(stream)->fault)
    item->run(item);
  stream->first = item->next;
  stream->completed++;
  stream->is_running = false;
  free(item);
  if (!stream->first) {
    cu_stream *link = &busy_streams;
    while (*link != stream)
      link = &(*link)->next_busy;
    *link = stream->next_busy;
  }
  control_add(CUDA_DOUBLE_PENDING_WORK, stream_context(stream), -1);
  driver_wake();
}

static void *run_on_own_thread(void *item) {
  driver_lock();
  run_and_retire(item);
  driver_unlock();
  return NULL;
}

/* Starts the one piece of work that the stream needs next. Returns false if it must wait instead.
 */
static bool step(cu_stream stream) {
  while (!point_is_reached(stream->first->after))
    stream = stream->first->after.stream;
  if (stream->is_running || control_held_until())
    return false;
  stream->is_running = true;
  pthread_t thread;
  if (!stream->first->needs_own_thread)
    run_and_retire(stream->first);
  else if (pthread_create(&thread, NULL, run_on_own_thread, stream->first) == 0)
    pthread_detach(thread);
  else
    die("cannot start a thread for a host function");
  return true;
}

cu_result point_wait(stream_point point) {
  if (!point.stream)
    return LT_CUDA_SUCCESS;
  cu_context context = stream_context(point.stream);
  while (!point_is_reached(point)) {
    uint64_t held_until = control_held_until();
    if (!held_until && step(point.stream))
      continue;
    control_add(CUDA_DOUBLE_BLOCKED_THREADS, context, 1);
    driver_sleep(held_until ? held_until : UINT64_MAX);
    control_add(CUDA_DOUBLE_BLOCKED_THREADS, context, -1);
  }
  return context->fault;
}

/* The first poll runs nothing, and each further one a little more than the last, so that a caller
 * sees partial progress and yet gets through a long queue in few polls. */
cu_result point_poll(stream_point point) {
  if (!point.stream)
    return LT_CUDA_SUCCESS;
  if (!point_is_reached(point)) {
    uint64_t steps = point.stream->polls++;
    while (steps && !point_is_reached(point) && step(point.stream))
      steps--;
    if (!point_is_reached(point))
      return LT_CUDA_ERROR_NOT_READY;
    point.stream->polls = 0;
  }
  return stream_context(point.stream)->fault;
}

stream_point context_end(cu_context context) {
  if (!context->joining_stream)
    context->joining_stream = stream_create(context, false);
  cu_stream joining = context->joining_stream;
  for (cu_stream other = busy_streams; other; other = other->next_busy)
    if (stream_context(other) == context && other != joining)
      stream_submit_wait(joining, stream_end(other));
  return stream_end(joining);
}

void context_drain(cu_context context) {
  /* Each stream's end is recorded first, so that other threads' later work cannot prolong the
   * wait. */
  stream_point *ends = NULL;
  size_t count = 0;
  for (cu_stream stream = busy_streams; stream; stream = stream->next_busy) {
    if (stream_context(stream) == context) {
      ends = must_resize(ends, (count + 1) * sizeof *ends);
      ends[count++] = stream_end(stream);
    }
  }
  for (size_t i = 0; i < count; i++)
    point_wait(ends[i]);
  free(ends);
}

cu_result cuStreamCreate(cu_stream *stream, unsigned flags) {
  ENTER(cuStreamCreate, NEEDS_CONTEXT);
  if (!stream || flags > LT_CU_STREAM_NON_BLOCKING)
    return LT_CUDA_ERROR_INVALID_VALUE;
  *stream = stream_create(current_context, false);
  (*stream)->follows_default = flags != LT_CU_STREAM_NON_BLOCKING;
  control_add(CUDA_DOUBLE_LIVE_STREAMS, current_context, 1);
  return LT_CUDA_SUCCESS;
}

/* Unfinished work stays pending, until a wait for an event or for the whole context runs it. */
cu_result cuStreamDestroy_v2(cu_stream stream) {
  ENTER(cuStreamDestroy, NEEDS_CONTEXT);
  TRY(handle_check(stream, "stream"));
  stream->handle.kind = NULL;
  control_add(CUDA_DOUBLE_LIVE_STREAMS, stream_context(stream), -1);
  return LT_CUDA_SUCCESS;
}

cu_result cuStreamQuery(cu_stream stream) {
  ENTER(cuStreamQuery, NEEDS_INIT);
  TRY(stream_resolve(&stream));
  TRY(point_poll(stream_end(stream)));
  control_add(CUDA_DOUBLE_WAITS, stream_context(stream), 1);
  return LT_CUDA_SUCCESS;
}

cu_result cuStreamSynchronize(cu_stream stream) {
  ENTER(cuStreamSynchronize, NEEDS_INIT);
  cu_result refusal = stream_resolve(&stream);
  if (refusal)
    return show_output(refusal);
  if (stream->is_default)
    order_with_default_stream(stream);
  control_add(CUDA_DOUBLE_WAITS, stream_context(stream), 1);
  return show_output(point_wait(stream_end(stream)));
}

typedef struct {
  work work;
  cu_host_fn function;
  void *data;
} host_call;

static void run_host_call(work *item) {
  const host_call *call = (host_call *)item;
  in_host_function = true;
  driver_unlock();
  call->function(call->data);
  driver_lock();
}

cu_result cuLaunchHostFunc(cu_stream stream, cu_host_fn function, void *data) {
  ENTER(cuLaunchHostFunc, NEEDS_CONTEXT);
  TRY(stream_resolve(&stream));
  if (!function)
    return LT_CUDA_ERROR_INVALID_VALUE;
  host_call *call = must_allocate(sizeof *call);
  *call = (host_call){{.run = run_host_call, .needs_own_thread = true}, function, data};
  stream_submit(stream, &call->work);
  return LT_CUDA_SUCCESS;
}
