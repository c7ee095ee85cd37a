/* Tells one task on the CPU device from another, which libomp cannot do. Only a nestable lock needs
 * to know, so only an image that has one gets the entry points below. */
#pragma once
#include "omp/libomp/libomp.h"

struct omp_task_identity {
  uint64_t number; /* 0 until it is first needed. No two tasks ever have the same. */
  bool is_untied;
};

/* The task that this thread is running. */
extern LT_THREAD_LOCAL struct omp_task_identity lt_omp_task;

/* Begins an implicit or initial task. Returns what lt_omp_task must be set to when that ends. */
static inline struct omp_task_identity lt_omp_task_begin(void) {
  struct omp_task_identity outer = lt_omp_task;
  lt_omp_task = (struct omp_task_identity){0};
  return outer;
}

/* Returns the number of this thread's task, which is never 0. */
uint64_t lt_omp_task_number(void);

/* These call libomp's functions of the same names, and keep lt_omp_task up to date. */
struct omp_task_record *lt_omp_task_alloc(OMP_TASK_ALLOCATION);
void lt_omp_task_begin_if0(OMP_CALLER, struct omp_task_record *task);
void lt_omp_task_complete_if0(OMP_CALLER, struct omp_task_record *task);
void lt_omp_serialized_parallel(OMP_CALLER);
void lt_omp_end_serialized_parallel(OMP_CALLER);
