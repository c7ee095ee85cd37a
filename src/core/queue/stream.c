/* Synchronises and polls a queue's stream, and records how much of its work has finished. */
#include "core/queue/internal.h"

#include "core/diagnostics.h"
#include "core/queue/wait.h"

static void note_finished(struct lt_queue *queue, uint64_t sequence) {
  if (atomic_load(&queue->readbacks.count))
    lt_readbacks_complete(queue, sequence, true);
  uint64_t known = atomic_load(&queue->finished);
  while (known < sequence && !atomic_compare_exchange_weak(&queue->finished, &known, sequence)) {
  }
  if (lt_diagnostics_are_on())
    lt_diagnostics->finished(queue);
}

lt_status lt_queue_sync_stream(struct lt_queue *queue) {
  if (!queue->ops || lt_queue_stream_is_idle(queue))
    return NULL;
  uint64_t sequence = atomic_load(&queue->issued);
  uint64_t since = lt_diagnostics_begin_wait();
  lt_status error = lt_wait_for_stream(queue->device, queue->stream);
  lt_diagnostics_end_wait(queue->device, since);
  if (LT_UNLIKELY(error)) {
    lt_readbacks_complete(queue, sequence, false);
    return lt_device_wrap_error(queue->device, error);
  }
  note_finished(queue, sequence);
  return NULL;
}

lt_status lt_queue_poll_stream(struct lt_queue *queue, bool *done) {
  if (!queue->ops || lt_queue_stream_is_idle(queue)) {
    *done = true;
    return NULL;
  }
  uint64_t sequence = atomic_load(&queue->issued);
  LT_TRY(lt_device_wrap_error(queue->device,
                              lt_poll(queue->device, queue->ops->poll, queue->stream, done)));
  if (*done)
    note_finished(queue, sequence);
  return NULL;
}
