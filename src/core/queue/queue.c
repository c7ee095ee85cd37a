/* The life of a queue, and waiting for one. */
#include "core/queue/internal.h"

#include <stdlib.h>

#include "core/diagnostics.h"
#include "core/queue/wait.h"

static void forget_threads(struct lt_fork_lock *lock);

static struct {
  struct lt_fork_lock lock;
  struct lt_list queues;
  atomic_size_t count;
} created = {.lock.in_child = forget_threads, .queues = LT_LIST_INIT(created.queues)};

static void forget_threads(struct lt_fork_lock *lock) {
  (void)lock;
  LT_LIST_EACH (link, &created.queues)
    lt_queue_forget_thread(LT_CONTAINER(link, struct lt_queue, link));
}

static lt_status make_queue(struct lt_device *device, bool is_borrowed, struct lt_queue **out) {
  struct lt_queue *queue = calloc(1, sizeof *queue);
  if (!queue)
    return &lt_no_host_memory;
  queue->device = device;
  queue->ops = device->backend->streams;
  queue->is_borrowed = is_borrowed;
  lt_status error = queue->ops ? queue->ops->create(device->context, &queue->stream) : NULL;
  if (error) {
    free(queue);
    return lt_device_blame(device, error);
  }
  lt_recent_launches_track(queue);
  *out = queue;
  return NULL;
}

lt_status lt_queue_create(struct lt_device *device, struct lt_queue **out) {
  struct lt_queue *queue = NULL;
  LT_TRY(lt_device_open(device));
  LT_TRY(make_queue(device, false, &queue));
  atomic_init(&queue->references, 1);
  lt_fork_lock_acquire(&created.lock);
  lt_list_append(&created.queues, &queue->link);
  created.count++;
  lt_fork_lock_release(&created.lock);
  *out = queue;
  return NULL;
}

void lt_queue_release(struct lt_queue *queue) {
  lt_fork_lock_acquire(&created.lock);
  bool is_last = atomic_fetch_sub(&queue->references, 1) == 1;
  if (is_last) {
    lt_list_remove(&queue->link);
    created.count--;
  }
  lt_fork_lock_release(&created.lock);
  if (!is_last)
    return;
  if (lt_diagnostics_are_on())
    lt_diagnostics->releasing(queue);
  struct lt_device *device = queue->device;
  if (queue->ops && lt_device_is_open(device))
    queue->ops->destroy(device->context, queue->stream);
  if (queue->readbacks.buffer.address)
    lt_block_free(device, LT_MEMORY_PINNED, &queue->readbacks.buffer);
  lt_queue_free_spare_tasks(queue);
  lt_recent_launches_untrack(queue);
  free(queue);
}

static bool is_busy(struct lt_queue *queue) {
  return lt_device_is_open(queue->device) &&
         (lt_queue_has_tasks(queue) || !lt_queue_stream_is_idle(queue));
}

/* The list's lock is held. */
static struct lt_queue *hold_next_busy(struct lt_list *after, const struct lt_device *device) {
  for (struct lt_list *link = after->next; link != &created.queues; link = link->next) {
    struct lt_queue *queue = LT_CONTAINER(link, struct lt_queue, link);
    if ((!device || queue->device == device) && is_busy(queue)) {
      atomic_fetch_add(&queue->references, 1);
      return queue;
    }
  }
  return NULL;
}

void lt_queues_visit_busy(const struct lt_device *device, void (*visit)(struct lt_queue *, void *),
                          void *data) {
  if (!atomic_load(&created.count))
    return;
  for (struct lt_queue *previous = NULL, *queue;; previous = queue) {
    lt_fork_lock_acquire(&created.lock);
    queue = hold_next_busy(previous ? &previous->link : &created.queues, device);
    lt_fork_lock_release(&created.lock);
    if (previous)
      lt_queue_release(previous);
    if (!queue)
      return;
    visit(queue, data);
  }
}

static lt_status settle_operation(struct lt_queue *queue, void *unused, bool may_block) {
  (void)unused;
  return may_block ? lt_queue_sync_stream(queue) : &lt_would_block;
}

void lt_queue_destroy(struct lt_queue *queue) {
  /* The queue's thread keeps it alive, and visible to fences, until its work has finished. */
  bool idle;
  if (!lt_queue_is_idle(queue, &idle) && !idle &&
      lt_queue_defer(queue, settle_operation, NULL, 0, (struct lt_task_payload){0})) {
    lt_queue_await_tasks(queue);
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
    return make_queue(device, true, out);
  *out = queue;
  return NULL;
}

lt_status lt_queue_finish(struct lt_queue *queue, lt_status so_far) {
  lt_status outcome = lt_queue_sync_stream(queue);
  struct lt_device *device = queue->device;
  lt_fork_lock_acquire(&device->spare_queues_lock);
  queue->next_spare = device->spare_queues;
  device->spare_queues = queue;
  lt_fork_lock_release(&device->spare_queues_lock);
  return so_far ? so_far : outcome;
}

struct lt_device *lt_queue_device(const struct lt_queue *queue) { return queue->device; }

static void note_finished(struct lt_queue *queue, uint64_t ticket) {
  if (atomic_load(&queue->readbacks.count))
    lt_readbacks_complete(queue, ticket, true);
  uint64_t known = atomic_load(&queue->finished);
  while (known < ticket && !atomic_compare_exchange_weak(&queue->finished, &known, ticket)) {
  }
  if (lt_diagnostics_are_on())
    lt_diagnostics->finished(queue);
}

lt_status lt_queue_sync_stream(struct lt_queue *queue) {
  if (!queue->ops || lt_queue_stream_is_idle(queue))
    return NULL;
  uint64_t ticket = atomic_load(&queue->issued);
  uint64_t since = lt_wait_begins();
  lt_status error = lt_wait_for_stream(queue->device, queue->stream);
  lt_wait_ends(queue->device, since);
  if (LT_UNLIKELY(error)) {
    lt_readbacks_complete(queue, ticket, false);
    return lt_device_blame(queue->device, error);
  }
  note_finished(queue, ticket);
  return NULL;
}

lt_status lt_queue_sync(struct lt_queue *queue) {
  if (queue->is_borrowed)
    return lt_queue_sync_stream(queue);
  LT_TRY(lt_device_open(queue->device));
  if (lt_queue_has_tasks(queue))
    lt_queue_await_tasks(queue);
  lt_status error = lt_queue_sync_stream(queue);
  lt_status earlier = atomic_load(&queue->failure) ? atomic_exchange(&queue->failure, NULL) : NULL;
  return earlier ? earlier : error;
}

lt_status lt_queue_is_idle(struct lt_queue *queue, bool *idle) {
  LT_TRY(lt_device_open(queue->device));
  bool done = !lt_queue_has_tasks(queue);
  if (done && queue->ops && !lt_queue_stream_is_idle(queue)) {
    uint64_t ticket = atomic_load(&queue->issued);
    LT_TRY(lt_device_blame(queue->device,
                           lt_poll(queue->device, queue->ops->poll, queue->stream, &done)));
    if (done)
      note_finished(queue, ticket);
  }
  *idle = done;
  return NULL;
}

lt_status lt_queue_native(struct lt_queue *queue, void **stream) {
  LT_TRY(lt_device_open(queue->device));
  lt_queue_await_tasks(queue);
  if (atomic_load(&queue->readbacks.count)) /* waiting for the stream would not land them */
    LT_TRY(lt_queue_sync_stream(queue));
  atomic_store(&queue->stream_is_shared, queue->ops != NULL);
  if (queue->ops && queue->ops->native)
    return lt_device_blame(queue->device,
                           queue->ops->native(queue->device->context, queue->stream, stream));
  *stream = queue->stream;
  return NULL;
}
