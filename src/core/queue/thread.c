/* The thread that runs a queue's deferred tasks. It lasts from the first until the queue ends. */
#include "core/queue/internal.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/thread.h"
#include "core/diagnostics.h"

const struct lt_error lt_would_block = {.code = LT_ERR_UNKNOWN,
                                        .text = "the operation has to wait"};

struct lt_task {
  struct lt_task *next;
  lt_operation operation;
  size_t room;
  alignas(max_align_t) unsigned char parameters[];
};

/* Tasks of the usual size are reused, so that a warm queue allocates nothing. */
enum { USUAL_ROOM = 320, MOST_SPARE_TASKS = 1024 };

static void retire_task(struct lt_queue *queue, struct lt_task *task) {
  if (task->room != USUAL_ROOM || atomic_load(&queue->spare_count) >= MOST_SPARE_TASKS) {
    free(task);
    return;
  }
  atomic_fetch_add(&queue->spare_count, 1);
  task->next = atomic_load(&queue->spare_tasks);
  while (!atomic_compare_exchange_weak(&queue->spare_tasks, &task->next, task)) {
  }
}

/* One thread at a time may call, so a task cannot leave the list and return between the steps. */
static struct lt_task *take_spare_task(struct lt_queue *queue) {
  struct lt_task *task = atomic_load(&queue->spare_tasks);
  while (task && !atomic_compare_exchange_weak(&queue->spare_tasks, &task, task->next)) {
  }
  if (task)
    atomic_fetch_sub(&queue->spare_count, 1);
  return task;
}

void lt_queue_free_spare_tasks(struct lt_queue *queue) {
  for (struct lt_task *task; (task = take_spare_task(queue));)
    free(task);
}

static const struct lt_error dropped = {
    .code = LT_ERR_INVALID_QUEUE,
    .text = "work that was queued before the fork does not run in the child"};

/* Nobody can wait for a queue that has been destroyed. */
static void warn_if_closed(struct lt_queue *queue) {
  lt_status error = queue->is_closing ? queue->failure : NULL;
  if (error && error != &dropped && error->code != LT_ERR_UNINITIALIZED &&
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
    retire_task(queue, task);
    task = next;
    atomic_fetch_add(&queue->tasks_done, 1);
    lt_signal_notify(&queue->task_done);
  }
}

static LT_THREAD_LOCAL struct lt_queue *served;

struct lt_queue *lt_queue_of_this_thread(void) { return served; }

static void *serve(void *argument) {
  struct lt_queue *queue = served = argument;
  for (bool stay = true; stay;) {
    unsigned seen = lt_signal_read(&queue->task_added);
    lt_lock_acquire(&queue->lock);
    struct lt_task *tasks = queue->first_task;
    queue->first_task = queue->last_task = NULL;
    queue->has_thread = stay = tasks || !queue->is_closing;
    lt_lock_release(&queue->lock);
    if (tasks)
      run_tasks(queue, tasks);
    else if (stay)
      lt_signal_wait(&queue->task_added, seen);
  }
  lt_queue_release(queue);
  return NULL;
}

/* The queue's lock is held, and the caller has a reference. */
static lt_status ensure_thread(struct lt_queue *queue) {
  if (queue->has_thread)
    return NULL;
  atomic_fetch_add(&queue->references, 1);
  lt_status error = lt_thread_start("lighter-queue", serve, queue);
  if (error)
    atomic_fetch_sub(&queue->references, 1);
  queue->has_thread = !error;
  return error;
}

/* The queue's lock is held. */
static struct lt_task *make_task(struct lt_queue *queue, lt_operation operation,
                                 const void *parameters, size_t size,
                                 struct lt_task_payload attachment) {
  size_t attached_at = lt_align_up(size, alignof(max_align_t));
  if (attachment.size > SIZE_MAX / 2)
    return NULL;
  size_t room = lt_max(attached_at + attachment.size, USUAL_ROOM);
  struct lt_task *task = room == USUAL_ROOM ? take_spare_task(queue) : NULL;
  if (!task)
    task = malloc(sizeof *task + room);
  if (!task)
    return NULL;
  *task = (struct lt_task){.operation = operation, .room = room};
  if (size)
    memcpy(task->parameters, parameters, size);
  if (attachment.size) {
    const void **pointer = (const void **)(task->parameters + attachment.pointer_offset);
    *pointer = memcpy(task->parameters + attached_at, *pointer, attachment.size);
  }
  return task;
}

lt_status lt_queue_defer(struct lt_queue *queue, lt_operation operation, const void *parameters,
                         size_t size, struct lt_task_payload attachment) {
  lt_lock_acquire(&queue->lock);
  struct lt_task *task = make_task(queue, operation, parameters, size, attachment);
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

void lt_queue_await_tasks(struct lt_queue *queue) {
  uint64_t since = lt_wait_begins();
  for (uint64_t wanted = atomic_load(&queue->tasks_deferred);;) {
    unsigned seen = lt_signal_read(&queue->task_done);
    if (atomic_load(&queue->tasks_done) >= wanted)
      break;
    lt_signal_wait(&queue->task_done, seen);
  }
  lt_wait_ends(queue->device, since);
}

void lt_queue_close(struct lt_queue *queue) {
  lt_lock_acquire(&queue->lock);
  queue->is_closing = true;
  lt_lock_release(&queue->lock);
  warn_if_closed(queue);
  lt_signal_notify(&queue->task_added);
}

void lt_queue_forget_thread(struct lt_queue *queue) {
  if (lt_queue_has_tasks(queue))
    queue->failure = &dropped;
  /* The list may be half-changed, so it is left to leak, as is the thread's reference. */
  queue->first_task = queue->last_task = NULL;
  queue->tasks_done = queue->tasks_deferred;
  queue->has_thread = false;
  queue->lock.state = queue->readbacks.lock.state = LT_LOCK_FREE;
  queue->task_added.sleepers = queue->task_done.sleepers = 0;
}

struct host_call {
  void (*function)(void *);
  void *data;
};

static LT_THREAD_LOCAL bool is_calling;

static lt_status call_operation(struct lt_queue *queue, void *parameters, bool may_block) {
  const struct host_call *call = parameters;
  if (!may_block)
    return &lt_would_block;
  LT_TRY(lt_queue_sync_stream(queue));
  uint64_t since = lt_wait_begins();
  is_calling = true;
  call->function(call->data);
  is_calling = false;
  if (since)
    lt_diagnostics->called_host(queue, since);
  return NULL;
}

lt_status lt_queue_call(struct lt_queue *queue, void (*function)(void *), void *data) {
  struct host_call call = {function, data};
  return lt_queue_submit(queue, call_operation, &call, sizeof call, (struct lt_task_payload){0});
}

bool lt_queue_in_host_function(void) { return is_calling; }

struct step {
  lt_step function;
  void *data;
};

static lt_status step_operation(struct lt_queue *queue, void *parameters, bool may_block) {
  const struct step *step = parameters;
  return step->function(queue, step->data, may_block) ? NULL : &lt_would_block;
}

lt_status lt_queue_step(struct lt_queue *queue, lt_step step, void *data) {
  struct step what = {step, data};
  return lt_queue_submit(queue, step_operation, &what, sizeof what, (struct lt_task_payload){0});
}
