/* Allocates queues, and frees a created one with its last reference. A list of the created queues
 * lets fences find their work, and lets a forked child reset them. */
#include "core/queue/internal.h"

#include <stdlib.h>

#include "core/diagnostics.h"
#include "core/queue/task.h"

const struct lt_error lt_dropped_at_fork = {
    .code = LT_ERR_INVALID_QUEUE,
    .text = "work that was queued before the fork does not run in the child"};

static void forget_threads(struct lt_fork_lock *lock);

static struct {
  struct lt_fork_lock lock;
  struct lt_list queues;
  atomic_size_t count;
} created = {.lock.in_child = forget_threads, .queues = LT_LIST_INIT(created.queues)};

/* In a forked child, drops the queue's thread and tasks, which exist only in the parent. */
static void forget_thread(struct lt_queue *queue) {
  if (lt_queue_has_tasks(queue))
    queue->failure = &lt_dropped_at_fork;
  /* The fork may have interrupted a change to the list of tasks, so the list is leaked. So is the
   * thread's reference. */
  queue->first_task = queue->last_task = NULL;
  queue->tasks_done = queue->tasks_deferred;
  queue->has_thread = false;
  queue->lock.state = queue->readbacks.lock.state = LT_LOCK_FREE;
  queue->task_added.sleepers = queue->task_done.sleepers = 0;
}

static void forget_threads(struct lt_fork_lock *lock) {
  (void)lock;
  LT_LIST_EACH (link, &created.queues)
    forget_thread(LT_CONTAINER(link, struct lt_queue, link));
}

static void add_created(struct lt_queue *queue) {
  atomic_init(&queue->references, 1);
  lt_fork_lock_acquire(&created.lock);
  lt_list_append(&created.queues, &queue->link);
  created.count++;
  lt_fork_lock_release(&created.lock);
}

lt_status lt_queue_alloc(struct lt_device *device, bool is_borrowed, struct lt_queue **out) {
  struct lt_queue *queue = calloc(1, sizeof *queue);
  if (!queue)
    return &lt_no_host_memory;
  queue->device = device;
  queue->ops = device->backend->streams;
  queue->is_borrowed = is_borrowed;
  lt_status error = queue->ops ? queue->ops->create(device->context, &queue->stream) : NULL;
  if (error) {
    free(queue);
    return lt_device_wrap_error(device, error);
  }
  lt_recent_launches_track(queue);
  if (!is_borrowed)
    add_created(queue);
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
  lt_tasks_free_spare(queue);
  lt_recent_launches_untrack(queue);
  free(queue);
}

static bool is_busy(struct lt_queue *queue) {
  return lt_device_is_open(queue->device) &&
         (lt_queue_has_tasks(queue) || !lt_queue_stream_is_idle(queue));
}

/* Returns the next busy queue with a new reference, or null. The caller holds `created.lock`. */
static struct lt_queue *retain_next_busy(struct lt_list *after, const struct lt_device *device) {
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
    queue = retain_next_busy(previous ? &previous->link : &created.queues, device);
    lt_fork_lock_release(&created.lock);
    if (previous)
      lt_queue_release(previous);
    if (!queue)
      return;
    visit(queue, data);
  }
}
