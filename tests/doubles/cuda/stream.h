/* Declares streams. Their work runs only when a call needs it, on the thread that made that
 * call. */
#pragma once
#include "driver.h"

/* The moment at which a stream has finished its first `count` pieces of work. */
typedef struct {
  cu_stream stream;
  uint64_t count;
} stream_point;

/* The first member of a larger allocation, which the stream frees. */
typedef struct work {
  /* Called with the lock held; drops it for anything slow. Skipped once the context faults. */
  void (*run)(struct work *self);
  bool needs_own_thread;
  stream_point after;
  cu_stream stream;
  struct work *next;
} work;

cu_stream stream_create(cu_context context, bool is_default);
cu_context stream_context(cu_stream stream);
/* Checks a handle from the caller, replacing null by the current context's default stream. */
cu_result stream_resolve(cu_stream *stream);
stream_point stream_end(cu_stream stream);
stream_point stream_submit(cu_stream stream, work *item);
void stream_submit_wait(cu_stream stream, stream_point after);

bool point_is_reached(stream_point point);
/* Both return the fault of the point's context, if it has one. */
cu_result point_wait(stream_point point);
cu_result point_poll(stream_point point);

/* The moment at which all streams of the context have finished their work so far. */
stream_point context_end(cu_context context);

/* Finishes the work that has been submitted so far to any stream of the context. */
void context_drain(cu_context context);
