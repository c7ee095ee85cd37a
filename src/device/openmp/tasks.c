/* Implements tasks. Each task runs at once on the thread that creates it, so there is never a task
 * to wait for. Kernels that use `detach` call deferred_tasks.c instead. */
#include <gpuintrin.h>

#include "device/openmp/tasks.h"
#include "device/services/services.h"

struct lt_task *__kmpc_omp_task_alloc(LT_LOC_GTID, int32_t flags, size_t size, size_t shared_size,
                                      lt_task_function *run) {
  size = lt_align_up(size, sizeof(void *));
  struct lt_task_header *header = lt_heap_alloc_or_abort(sizeof *header + size + shared_size);
  *header = (struct lt_task_header){.size = sizeof *header + size + shared_size,
                                    .flags = (uint16_t)flags};
  struct lt_task *task = (struct lt_task *)(header + 1);
  *task = (struct lt_task){.shared = (char *)task + size, .run = run};
  return task;
}

static void free_task(struct lt_task *task) {
  lt_task_destroy_privates(task);
  lt_heap_free(lt_task_header(task), lt_task_header(task)->size);
}

static void finish_task(struct lt_task *task) {
  struct lt_task_header *header = lt_task_header(task);
  while (header->has_next_part) {
    header->has_next_part = false;
    task->run((int32_t)lt_thread_id(), task);
  }
  lt_scope_restore(header->outer);
  free_task(task);
}

/* An untied task submits itself again at the end of each part. */
static int32_t submit(struct lt_task *task) {
  lt_task_header(task)->has_next_part = true;
  if (!lt_task_header(task)->is_running) {
    lt_task_enter(task);
    finish_task(task);
  }
  return 0;
}

#define DEPENDENCES \
  int32_t count LT_UNUSED, void *list LT_UNUSED, int32_t more LT_UNUSED, void *others LT_UNUSED

int32_t __kmpc_omp_task(LT_LOC_GTID, struct lt_task *task) { return submit(task); }
int32_t __kmpc_omp_task_with_deps(LT_LOC_GTID, struct lt_task *task, DEPENDENCES) {
  return submit(task);
}
void __kmpc_omp_task_begin_if0(LT_LOC_GTID, struct lt_task *task) { lt_task_enter(task); }
void __kmpc_omp_task_complete_if0(LT_LOC_GTID, struct lt_task *task) { finish_task(task); }

int32_t __kmpc_omp_taskwait(LT_LOC_GTID) { return 0; }
void __kmpc_omp_wait_deps(LT_LOC_GTID, DEPENDENCES) {}
void __kmpc_omp_taskwait_deps_51(LT_LOC_GTID, DEPENDENCES, int32_t nowait LT_UNUSED) {}
int32_t __kmpc_omp_taskyield(LT_LOC_GTID, int32_t part LT_UNUSED) { return 0; }
void __kmpc_taskgroup(LT_LOC_GTID) {}
void __kmpc_end_taskgroup(LT_LOC_GTID) {}

int32_t __kmpc_omp_reg_task_with_affinity(LT_LOC_GTID, struct lt_task *task LT_UNUSED,
                                          int32_t count LT_UNUSED, void *list LT_UNUSED) {
  return 0;
}

/* All tasks of a reduction run on the thread that owns the reduction's variable, so they use the
 * variable itself and need no private copies. */
void *__kmpc_taskred_init(int32_t gtid LT_UNUSED, int32_t count LT_UNUSED, void *items) {
  return items;
}

void *__kmpc_taskred_modifier_init(LT_LOC_GTID, int32_t is_worksharing LT_UNUSED,
                                   int32_t count LT_UNUSED, void *items) {
  return items;
}

void *__kmpc_task_reduction_get_th_data(int32_t gtid LT_UNUSED, void *group LT_UNUSED,
                                        void *variable) {
  return variable;
}

void __kmpc_task_reduction_modifier_fini(LT_LOC_GTID, int32_t is_worksharing LT_UNUSED) {}

enum { BY_GRAIN_SIZE = 1, BY_TASK_COUNT = 2 };

static void *rebase(const void *address, const struct lt_task *from, struct lt_task *to) {
  return (char *)to + ((const char *)address - (const char *)from);
}

static struct lt_task *duplicate(struct lt_task *pattern) {
  size_t size = lt_task_header(pattern)->size;
  struct lt_task_header *header =
      __builtin_memcpy(lt_heap_alloc_or_abort(size), lt_task_header(pattern), size);
  struct lt_task *task = (struct lt_task *)(header + 1);
  task->shared = rebase(pattern->shared, pattern, task);
  return task;
}

LT_ALWAYS_INLINE void lt_taskloop(LT_TASKLOOP, void (*run)(struct lt_task *task)) {
  /* clang's step is 1, and flang's is positive. */
  uint64_t trips = *upper < *lower ? 0 : (uint64_t)((*upper - *lower) / step) + 1, tasks = 1;
  amount = LT_MAX(amount, 1);
  if (division == BY_TASK_COUNT)
    tasks = amount;
  else if (division == BY_GRAIN_SIZE)
    tasks = is_strict ? lt_divide_up(trips, amount) : LT_MAX(trips / amount, 1);
  for (uint64_t first = 0, count; tasks && first < trips; first += count, tasks--) {
    count = division == BY_GRAIN_SIZE && is_strict ? LT_MIN(amount, trips - first)
                                                   : lt_divide_up(trips - first, tasks);
    struct lt_task *task = duplicate(pattern);
    *(int64_t *)rebase(lower, pattern, task) = *lower + (int64_t)first * step;
    *(int64_t *)rebase(upper, pattern, task) = *lower + (int64_t)(first + count - 1) * step;
    if (copy)
      copy(task, pattern, first + count == trips);
    run(task);
  }
  free_task(pattern);
}

static void run_chunk(struct lt_task *task) { submit(task); }

void __kmpc_taskloop_5(LT_LOC_GTID, struct lt_task *pattern, int32_t condition LT_UNUSED,
                       int64_t *lower, int64_t *upper, int64_t step, int32_t no_group LT_UNUSED,
                       int32_t division, uint64_t amount, int32_t is_strict, lt_task_copier *copy) {
  lt_taskloop(pattern, lower, upper, step, division, amount, is_strict, copy, run_chunk);
}

void __kmpc_taskloop(const void *loc, int32_t gtid, struct lt_task *pattern, int32_t condition,
                     int64_t *lower, int64_t *upper, int64_t step, int32_t no_group,
                     int32_t division, uint64_t amount, lt_task_copier *copy) {
  __kmpc_taskloop_5(loc, gtid, pattern, condition, lower, upper, step, no_group, division, amount,
                    false, copy);
}
