/* The thread that runs a created queue's deferred tasks, in order. It starts with the first task,
 * and ends when the queue has been destroyed and has no tasks left. */
#include "core/queue/internal.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/thread.h"
#include "core/diagnostics.h"
#include "core/queue/task.h"

/* Logs a task's failure, once, if the queue has been destroyed, since no lt_queue_sync can return
 * it then. */
static void warn_if_closed(struct lt_queue *queue) {
  lt_status error = queue->is_closing ? queue->failure : NULL;
  if (error && error != &lt_dropped_at_fork && error->code != LT_ERR_UNINITIALIZED &&
      !atomic_exchange(&queue->has_warned, true))
    lt_log(LT_LOG_WARN, "work failed on a queue that has been destroyed: %s", error->text);
}

static void run_tasks(struct lt_queue *queue, struct lt_task *task) {
  while (task) {
    lt_status error = task->operation(queue, task->parameters, true), none = NULL;
    if (error) {
      atomic_compare_exchange_strong(&queue->failure, &none, error);
      warn_if_closed(queue);
    }
    struct lt_task *next = task->next;
    lt_task_recycle(queue, task);
    task = next;
    atomic_fetch_add(&queue->tasks_done, 1);
    lt_signal_notify(&queue->task_done);
  }
}

static LT_THREAD_LOCAL struct lt_queue *this_threads_queue;

struct lt_queue *lt_queue_of_this_thread(void) { return this_threads_queue; }

static void *thread_main(void *argument) {
  struct lt_queue *queue = this_threads_queue = argument;
  for (bool keep_running = true; keep_running;) {
    unsigned seen = lt_signal_read(&queue->task_added);
    lt_lock_acquire(&queue->lock);
    struct lt_task *tasks = queue->first_task;
    queue->first_task = queue->last_task = NULL;
    queue->has_thread = keep_running = tasks || !queue->is_closing;
    lt_lock_release(&queue->lock);
    if (tasks)
      run_tasks(queue, tasks);
    else if (keep_running)
      lt_signal_wait(&queue->task_added, seen);
  }
  lt_queue_release(queue);
  return NULL;
}

/* The caller holds the queue's lock and a reference. */
static lt_status ensure_thread(struct lt_queue *queue) {
  if (queue->has_thread)
    return NULL;
  atomic_fetch_add(&queue->references, 1);
  lt_status error = lt_thread_start("lighter-queue", thread_main, queue);
  if (error)
    atomic_fetch_sub(&queue->references, 1);
  queue->has_thread = !error;
  return error;
}

lt_status lt_queue_defer(struct lt_queue *queue, lt_operation operation, const void *parameters,
                         size_t size, struct lt_task_payload payload) {
  lt_lock_acquire(&queue->lock);
  struct lt_task *task = lt_task_create(queue, operation, parameters, size, payload);
  lt_status error = task ? ensure_thread(queue) : &lt_no_host_memory;
  if (!error) {
    *(queue->last_task ? &queue->last_task->next : &queue->first_task) = task;
    queue->last_task = task;
    atomic_fetch_add(&queue->tasks_deferred, 1);
  }
  lt_lock_release(&queue->lock);
  if (error)
    free(task);
  else
    lt_signal_notify(&queue->task_added);
  return error;
}

void lt_queue_wait_tasks(struct lt_queue *queue) {
  uint64_t since = lt_diagnostics_begin_wait();
  for (uint64_t wanted = atomic_load(&queue->tasks_deferred);;) {
    unsigned seen = lt_signal_read(&queue->task_done);
    if (atomic_load(&queue->tasks_done) >= wanted)
      break;
    lt_signal_wait(&queue->task_done, seen);
  }
  lt_diagnostics_end_wait(queue->device, since);
}

void lt_queue_close(struct lt_queue *queue) {
  lt_lock_acquire(&queue->lock);
  queue->is_closing = true;
  lt_lock_release(&queue->lock);
  warn_if_closed(queue);
  lt_signal_notify(&queue->task_added);
}
