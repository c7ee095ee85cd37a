/* Implements the calls of queue.h that create, borrow, synchronise and destroy a queue. Each kind
 * of operation (copy, fill, launch, event, host function) has a file of its own. */
#include "core/queue/internal.h"

lt_status lt_queue_create(struct lt_device *device, struct lt_queue **out) {
  LT_TRY(lt_device_open(device));
  return lt_queue_alloc(device, false, out);
}

static lt_status sync_stream_operation(struct lt_queue *queue, void *unused, bool may_block) {
  (void)unused;
  return may_block ? lt_queue_sync_stream(queue) : &lt_would_block;
}

void lt_queue_destroy(struct lt_queue *queue) {
  /* If work remains, a last task waits for it. The thread's reference then keeps the queue alive,
   * and visible to fences, until the work has finished. */
  bool idle;
  if (!lt_queue_is_idle(queue, &idle) && !idle &&
      lt_queue_defer(queue, sync_stream_operation, NULL, 0, (struct lt_task_payload){0})) {
    lt_queue_wait_tasks(queue);
    lt_queue_sync_stream(queue);
  }
  lt_queue_close(queue);
  lt_queue_release(queue);
}

lt_status lt_queue_borrow(struct lt_device *device, struct lt_queue **out) {
  LT_TRY(lt_device_open(device));
  lt_fork_lock_acquire(&device->spare_queues_lock);
  struct lt_queue *queue = device->spare_queues;
  if (queue)
    device->spare_queues = queue->next_spare;
  lt_fork_lock_release(&device->spare_queues_lock);
  if (!queue)
    return lt_queue_alloc(device, true, out);
  *out = queue;
  return NULL;
}

lt_status lt_queue_finish(struct lt_queue *queue, lt_status earlier_error) {
  lt_status outcome = lt_queue_sync_stream(queue);
  struct lt_device *device = queue->device;
  lt_fork_lock_acquire(&device->spare_queues_lock);
  queue->next_spare = device->spare_queues;
  device->spare_queues = queue;
  lt_fork_lock_release(&device->spare_queues_lock);
  return earlier_error ? earlier_error : outcome;
}

struct lt_device *lt_queue_device(const struct lt_queue *queue) { return queue->device; }

lt_status lt_queue_sync(struct lt_queue *queue) {
  if (queue->is_borrowed)
    return lt_queue_sync_stream(queue);
  LT_TRY(lt_device_open(queue->device));
  if (lt_queue_has_tasks(queue))
    lt_queue_wait_tasks(queue);
  lt_status error = lt_queue_sync_stream(queue);
  lt_status task_error =
      atomic_load(&queue->failure) ? atomic_exchange(&queue->failure, NULL) : NULL;
  return task_error ? task_error : error;
}

lt_status lt_queue_is_idle(struct lt_queue *queue, bool *idle) {
  LT_TRY(lt_device_open(queue->device));
  bool done = !lt_queue_has_tasks(queue);
  if (done)
    LT_TRY(lt_queue_poll_stream(queue, &done));
  *idle = done;
  return NULL;
}

lt_status lt_queue_native(struct lt_queue *queue, void **stream) {
  LT_TRY(lt_device_open(queue->device));
  lt_queue_wait_tasks(queue);
  /* The caller may synchronise the stream directly, which would not complete pending readbacks. */
  if (atomic_load(&queue->readbacks.count))
    LT_TRY(lt_queue_sync_stream(queue));
  atomic_store(&queue->stream_is_shared, !lt_device_is_cpu(queue->device));
  if (queue->ops && queue->ops->native)
    return lt_device_wrap_error(queue->device,
                                queue->ops->native(queue->device->context, queue->stream, stream));
  *stream = queue->stream;
  return NULL;
}
