/* Implements the diagnostics' view of a queue. A step is submitted like any other operation, which
 * is what keeps it in order. */
#include "core/queue/instrumentation.h"

#include "core/queue/internal.h"

struct step {
  lt_step function;
  void *data;
};

static lt_status step_operation(struct lt_queue *queue, void *parameters, bool may_block) {
  const struct step *step = parameters;
  return step->function(queue, step->data, may_block) ? NULL : &lt_would_block;
}

lt_status lt_queue_submit_callback(struct lt_queue *queue, lt_step step, void *data) {
  struct step task = {step, data};
  return lt_queue_submit(queue, step_operation, &task, sizeof task, (struct lt_task_payload){0});
}

lt_status lt_queue_sync_in_step(struct lt_queue *queue) { return lt_queue_sync_stream(queue); }

bool lt_queue_stream_may_be_busy(struct lt_queue *queue) {
  return queue->ops && !lt_queue_stream_is_idle(queue);
}

bool lt_queue_has_readbacks(struct lt_queue *queue) { return queue->readbacks.count > 0; }

void *lt_queue_stream(const struct lt_queue *queue) { return queue->stream; }

bool lt_queue_is_borrowed(const struct lt_queue *queue) { return queue->is_borrowed; }

_Atomic(void *) *lt_queue_diagnostics_slot(struct lt_queue *queue) { return &queue->diagnostics; }
