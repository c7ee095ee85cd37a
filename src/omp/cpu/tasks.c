/* Implements tasks.h. An explicit task's number is kept in front of its shared variables, where it
 * stays with the task if that moves to another thread. */
#include "omp/cpu/tasks.h"

#include <stdlib.h>

#include "omp/common/report.h"

LT_THREAD_LOCAL struct omp_task_identity lt_omp_task;

static uint64_t new_number(void) {
  static _Atomic uint64_t latest;
  return atomic_fetch_add_explicit(&latest, 1, memory_order_relaxed) + 1;
}

uint64_t lt_omp_task_number(void) {
  if (!lt_omp_task.number)
    lt_omp_task.number = new_number();
  return lt_omp_task.number;
}

/* A `taskloop` copies this from a task that never runs, and so has no number yet. */
struct header {
  omp_task_body body;
  struct omp_task_identity own, outer;
};

/* What ThreadSanitizer is told to synchronise on. One object serves all headers, since libomp
 * orders the tasks and reuses their memory. */
static char headers;

static struct header *header_of(struct omp_task_record *task) {
  return (struct header *)task->shared - 1;
}

static void enter(struct header *header) {
  if (!header->own.number)
    header->own.number = new_number();
  lt_omp_task = header->own;
}

static int run_body(int thread, struct omp_task_record *task) {
  struct omp_task_identity outer = lt_omp_task;
  lt_libomp_tsan_acquire(&headers);
  omp_task_body body = header_of(task)->body;
  enter(header_of(task));
  lt_libomp_tsan_release(&headers);
  body(thread, task);
  lt_omp_task = outer;
  return 0;
}

struct omp_task_record *lt_omp_task_alloc(OMP_TASK_ALLOCATION) {
  enum { IS_TIED = 1 };
  struct omp_task_record *task = lt_libomp_routines()->omp_task_alloc(
      where, thread, flags, size, sizeof(struct header) + shared_size, run_body);
  lt_libomp_tsan_acquire(&headers);
  struct header *header = task->shared;
  *header = (struct header){.body = body, .own.is_untied = !(flags & IS_TIED)};
  task->shared = header + 1;
  lt_libomp_tsan_release(&headers);
  return task;
}

/* The program calls the body itself, between these two. */
void lt_omp_task_begin_if0(OMP_CALLER, struct omp_task_record *task) {
  lt_libomp_routines()->omp_task_begin_if0(where, thread, task);
  if (task->body != run_body) /* a `target` construct's */
    return;
  header_of(task)->outer = lt_omp_task;
  enter(header_of(task));
}

void lt_omp_task_complete_if0(OMP_CALLER, struct omp_task_record *task) {
  if (task->body == run_body)
    lt_omp_task = header_of(task)->outer;
  lt_libomp_tsan_release(&headers);
  lt_libomp_routines()->omp_task_complete_if0(where, thread, task);
}

/* The tasks that this thread has left for parallel regions of one thread, the latest first. */
static LT_THREAD_LOCAL struct suspended {
  struct suspended *next;
  struct omp_task_identity task;
} *suspended;

void lt_omp_serialized_parallel(OMP_CALLER) {
  struct suspended *latest = malloc(sizeof *latest);
  if (!latest)
    lt_omp_stop(where, "cannot start a parallel region: %s", lt_no_host_memory.text);
  *latest = (struct suspended){suspended, lt_omp_task_begin()};
  suspended = latest;
  lt_libomp_routines()->serialized_parallel(where, thread);
}

void lt_omp_end_serialized_parallel(OMP_CALLER) {
  lt_libomp_routines()->end_serialized_parallel(where, thread);
  struct suspended *latest = suspended;
  suspended = latest->next;
  lt_omp_task = latest->task;
  free(latest);
}
