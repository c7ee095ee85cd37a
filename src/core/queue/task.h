/* A task is an operation that has been deferred to a queue's thread, with a copy of its parameters.
 * No function here blocks. */
#pragma once
#include <stdalign.h>

#include "core/queue/internal.h"

struct lt_task {
  struct lt_task *next;
  lt_operation operation;
  size_t capacity;                                 /* of `parameters` */
  alignas(max_align_t) unsigned char parameters[]; /* followed by the payload */
};

/* Copies the parameters and the payload into a new task, or returns null if memory runs out. The
 * caller holds the queue's lock, and later recycles the task or passes it to free. */
struct lt_task *lt_task_create(struct lt_queue *queue, lt_operation operation,
                               const void *parameters, size_t size, struct lt_task_payload payload);

/* Keeps a finished task for reuse, or frees it. Needs no lock. */
void lt_task_recycle(struct lt_queue *queue, struct lt_task *task);

/* Frees the recycled tasks of a queue that has no references left. */
void lt_tasks_free_spare(struct lt_queue *queue);
