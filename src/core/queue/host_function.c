/* Runs an application's host functions in order with a queue's other work. */
#include "core/queue/internal.h"

#include "core/diagnostics.h"

struct host_call {
  void (*function)(void *);
  void *data;
};

static LT_THREAD_LOCAL bool in_host_function;

static lt_status call_operation(struct lt_queue *queue, void *parameters, bool may_block) {
  const struct host_call *call = parameters;
  if (!may_block)
    return &lt_would_block;
  LT_TRY(lt_queue_sync_stream(queue));
  uint64_t since = lt_diagnostics_begin_wait();
  in_host_function = true;
  call->function(call->data);
  in_host_function = false;
  if (since)
    lt_diagnostics->called_host(queue, since);
  return NULL;
}

lt_status lt_queue_call(struct lt_queue *queue, void (*function)(void *), void *data) {
  struct host_call call = {function, data};
  return lt_queue_submit(queue, call_operation, &call, sizeof call, (struct lt_task_payload){0});
}

bool lt_queue_in_host_function(void) { return in_host_function; }
