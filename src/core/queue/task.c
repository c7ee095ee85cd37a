/* Allocates the tasks that a queue defers to its thread, and keeps finished ones on a lock-free
 * stack for reuse. */
#include "core/queue/task.h"

#include <stdlib.h>
#include <string.h>

/* Tasks of the usual size are reused, so that a warm queue allocates nothing. */
enum { USUAL_CAPACITY = 320, MAX_SPARE_TASKS = 1024 };

void lt_task_recycle(struct lt_queue *queue, struct lt_task *task) {
  if (task->capacity != USUAL_CAPACITY || atomic_load(&queue->spare_count) >= MAX_SPARE_TASKS) {
    free(task);
    return;
  }
  atomic_fetch_add(&queue->spare_count, 1);
  task->next = atomic_load(&queue->spare_tasks);
  while (!atomic_compare_exchange_weak(&queue->spare_tasks, &task->next, task)) {
  }
}

/* Only one thread at a time may call this. Otherwise a task could be popped and pushed again
 * between the load and the exchange (the ABA problem). */
static struct lt_task *take_spare_task(struct lt_queue *queue) {
  struct lt_task *task = atomic_load(&queue->spare_tasks);
  while (task && !atomic_compare_exchange_weak(&queue->spare_tasks, &task, task->next)) {
  }
  if (task)
    atomic_fetch_sub(&queue->spare_count, 1);
  return task;
}

void lt_tasks_free_spare(struct lt_queue *queue) {
  for (struct lt_task *task; (task = take_spare_task(queue));)
    free(task);
}

struct lt_task *lt_task_create(struct lt_queue *queue, lt_operation operation,
                               const void *parameters, size_t size,
                               struct lt_task_payload payload) {
  size_t payload_offset = lt_align_up(size, alignof(max_align_t));
  if (payload.size > SIZE_MAX / 2)
    return NULL;
  size_t capacity = lt_max(payload_offset + payload.size, USUAL_CAPACITY);
  struct lt_task *task = capacity == USUAL_CAPACITY ? take_spare_task(queue) : NULL;
  if (!task)
    task = malloc(sizeof *task + capacity);
  if (!task)
    return NULL;
  *task = (struct lt_task){.operation = operation, .capacity = capacity};
  if (size)
    memcpy(task->parameters, parameters, size);
  if (payload.size) {
    const void **pointer = (const void **)(task->parameters + payload.pointer_offset);
    *pointer = memcpy(task->parameters + payload_offset, *pointer, payload.size);
  }
  return task;
}
