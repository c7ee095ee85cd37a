/* Declares what tasks.c and deferred_tasks.c share: a task's record, and how a thread enters it. */
#pragma once
#include "device/openmp/team.h"

typedef int32_t lt_task_function(int32_t thread, struct lt_task *task);

/* The start of the compiler's task record. The private variables follow it, and then the list of
 * shared variables. */
struct lt_task {
  void *shared;
  lt_task_function *run;
  int32_t part;
  lt_task_function *destroy;
};

enum { LT_TASK_IS_FINAL = 0x2, LT_TASK_HAS_DESTRUCTORS = 0x8 };

/* The runtime's own data, which precedes the record. */
struct lt_task_header {
  _Alignas(32) size_t size; /* including this header */
  struct lt_scope outer;
  uint16_t flags;
  bool is_running, has_next_part;
  uint32_t event; /* 0 without `detach`. This is the only member that other threads touch. */
};

_Static_assert(sizeof(struct lt_task_header) == 32, "each task takes this much of the heap");

LT_INLINE struct lt_task_header *lt_task_header(struct lt_task *task) {
  return (struct lt_task_header *)task - 1;
}

/* Saves the caller's state in the header's `outer`, which the caller restores after the body. */
LT_INLINE void lt_task_enter(struct lt_task *task) {
  struct lt_task_header *header = lt_task_header(task);
  header->outer = lt_scope_save();
  lt_task_number_renew();
  header->is_running = true;
  lt_set_state(lt_state() | LT_IN_TASK | (header->flags & LT_TASK_IS_FINAL ? LT_IN_FINAL_TASK : 0));
}

LT_INLINE void lt_task_destroy_privates(struct lt_task *task) {
  if (lt_task_header(task)->flags & LT_TASK_HAS_DESTRUCTORS)
    task->destroy((int32_t)lt_thread_id(), task);
}

struct lt_task *__kmpc_omp_task_alloc(LT_LOC_GTID, int32_t flags, size_t size, size_t shared_size,
                                      lt_task_function *run);

/* Divides a `taskloop` into tasks, and calls `run` with each. It frees `pattern`. */
void lt_taskloop(LT_TASKLOOP, void (*run)(struct lt_task *task));
