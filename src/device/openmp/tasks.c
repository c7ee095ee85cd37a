/* Implements tasks. Each task runs at once on the thread that creates it, so there is never a task
 * to wait for. */
#include <gpuintrin.h>

#include "device/openmp/team.h"
#include "device/services/services.h"

struct task;
typedef int32_t task_function(int32_t thread, struct task *task);

/* The start of the compiler's task record. The private variables follow it, and then the list of
 * shared variables. */
struct task {
  void *shared;
  task_function *run;
  int32_t part;
  task_function *destroy;
};

enum { IS_FINAL = 0x2, HAS_DESTRUCTORS = 0x8 };

/* The runtime's own data, which precedes the record. */
struct header {
  _Alignas(32) size_t size; /* including this header */
  struct lt_scope outer;
  int32_t flags;
  bool is_running, has_next_part;
};

static struct header *header_of(struct task *task) { return (struct header *)task - 1; }

struct task *__kmpc_omp_task_alloc(LT_LOC_GTID, int32_t flags, size_t size, size_t shared_size,
                                   task_function *run) {
  size = lt_align_up(size, sizeof(void *));
  struct header *header = lt_heap_alloc_or_abort(sizeof *header + size + shared_size);
  *header = (struct header){.size = sizeof *header + size + shared_size, .flags = flags};
  struct task *task = (struct task *)(header + 1);
  *task = (struct task){.shared = (char *)task + size, .run = run};
  return task;
}

static void free_task(struct task *task) {
  if (header_of(task)->flags & HAS_DESTRUCTORS)
    task->destroy((int32_t)lt_thread_id(), task);
  lt_heap_free(header_of(task), header_of(task)->size);
}

static void begin_task(struct task *task) {
  struct header *header = header_of(task);
  header->outer = lt_scope_save();
  header->is_running = true;
  lt_set_state(lt_state() | LT_IN_TASK | (header->flags & IS_FINAL ? LT_IN_FINAL_TASK : 0));
}

static void finish_task(struct task *task) {
  struct header *header = header_of(task);
  while (header->has_next_part) {
    header->has_next_part = false;
    task->run((int32_t)lt_thread_id(), task);
  }
  lt_scope_restore(header->outer);
  free_task(task);
}

/* An untied task submits itself again at the end of each part. */
static int32_t submit(struct task *task) {
  header_of(task)->has_next_part = true;
  if (!header_of(task)->is_running) {
    begin_task(task);
    finish_task(task);
  }
  return 0;
}

#define DEPENDENCES \
  int32_t count LT_UNUSED, void *list LT_UNUSED, int32_t more LT_UNUSED, void *others LT_UNUSED

int32_t __kmpc_omp_task(LT_LOC_GTID, struct task *task) { return submit(task); }
int32_t __kmpc_omp_task_with_deps(LT_LOC_GTID, struct task *task, DEPENDENCES) {
  return submit(task);
}
void __kmpc_omp_task_begin_if0(LT_LOC_GTID, struct task *task) { begin_task(task); }
void __kmpc_omp_task_complete_if0(LT_LOC_GTID, struct task *task) { finish_task(task); }

int32_t __kmpc_omp_taskwait(LT_LOC_GTID) { return 0; }
void __kmpc_omp_wait_deps(LT_LOC_GTID, DEPENDENCES) {}
void __kmpc_omp_taskwait_deps_51(LT_LOC_GTID, DEPENDENCES, int32_t nowait LT_UNUSED) {}
int32_t __kmpc_omp_taskyield(LT_LOC_GTID, int32_t part LT_UNUSED) { return 0; }
void __kmpc_taskgroup(LT_LOC_GTID) {}
void __kmpc_end_taskgroup(LT_LOC_GTID) {}

int32_t __kmpc_omp_reg_task_with_affinity(LT_LOC_GTID, struct task *task LT_UNUSED,
                                          int32_t count LT_UNUSED, void *list LT_UNUSED) {
  return 0;
}

void *__kmpc_task_allow_completion_event(LT_LOC_GTID, struct task *task) { return task; }
void omp_fulfill_event(uintptr_t event LT_UNUSED) {}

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

typedef void copy_function(struct task *to, struct task *from, int32_t has_last);

enum { BY_GRAIN_SIZE = 1, BY_TASK_COUNT = 2 };

static void *rebase(const void *address, const struct task *from, struct task *to) {
  return (char *)to + ((const char *)address - (const char *)from);
}

static struct task *duplicate(struct task *pattern) {
  size_t size = header_of(pattern)->size;
  struct header *header = __builtin_memcpy(lt_heap_alloc_or_abort(size), header_of(pattern), size);
  struct task *task = (struct task *)(header + 1);
  task->shared = rebase(pattern->shared, pattern, task);
  return task;
}

/* `lower` and `upper` point into `pattern`, the task that is copied for each chunk and never runs
 * itself. */
void __kmpc_taskloop_5(LT_LOC_GTID, struct task *pattern, int32_t condition LT_UNUSED,
                       int64_t *lower, int64_t *upper, int64_t step, int32_t no_group LT_UNUSED,
                       int32_t division, uint64_t amount, int32_t is_strict, copy_function *copy) {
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
    struct task *task = duplicate(pattern);
    *(int64_t *)rebase(lower, pattern, task) = *lower + (int64_t)first * step;
    *(int64_t *)rebase(upper, pattern, task) = *lower + (int64_t)(first + count - 1) * step;
    if (copy)
      copy(task, pattern, first + count == trips);
    submit(task);
  }
  free_task(pattern);
}

void __kmpc_taskloop(const void *loc, int32_t gtid, struct task *pattern, int32_t condition,
                     int64_t *lower, int64_t *upper, int64_t step, int32_t no_group,
                     int32_t division, uint64_t amount, copy_function *copy) {
  __kmpc_taskloop_5(loc, gtid, pattern, condition, lower, upper, step, no_group, division, amount,
                    false, copy);
}
