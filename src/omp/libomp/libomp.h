/* Lighter's calls into libomp, LLVM's OpenMP runtime for the host. It uses the copy that is already
 * in the process, since opening or linking one could load a second. Any thread may call. A call may
 * start libomp, which may call back into Lighter, so the caller holds no lock. */
#pragma once
#include "base/process/object.h"
#include "core/queue/queue.h"
#include "omp/common/abi.h"

enum omp_policy { OMP_OFFLOAD_DISABLED, OMP_OFFLOAD_DEFAULT, OMP_OFFLOAD_MANDATORY };

/* OMP_TARGET_OFFLOAD, as libomp understood it. */
enum omp_policy lt_libomp_policy(void);
int lt_libomp_default_device(void);

/* Whether this is one of the threads that libomp has started, rather than the first of its team. */
bool lt_libomp_is_worker(void);

/* The stack size of libomp's threads, from OMP_STACKSIZE; 0 if there is no libomp. */
size_t lt_libomp_stack_size(void);

/* Returns once libomp has started the program's tool, if another thread is doing that. */
void lt_libomp_await_start(void);

/* Returns null if there is no libomp, or it lacks the function. */
void *lt_libomp_find(const char *name);

/* Calls `visit` as lt_object_visit_named does, if libomp is a library of its own. */
void lt_libomp_visit(void (*visit)(const struct lt_object *libomp, void *data), void *data);

/* Waits for the tasks that the caller depends on. `dependences` is an array in libomp's format. */
void lt_libomp_await(const struct tgt_ident *where, int count, void *dependences);

/* Runs `work` on a copy of `data`, as a target task that depends on the omp_depend_t `objects`.
 * Where libomp has no queue for tasks, it waits for those and runs it at once. If it returns false,
 * `work` is never run. */
bool lt_libomp_spawn(void (*work)(void *data), void *data, size_t size, int count,
                     void *const *objects);

/* Runs a kernel of the CPU device on this thread, through a borrowed queue. The kernel is put in a
 * team of one thread. Otherwise its loops, barriers and tasks would bind to the
 * host's team that met the region. */
lt_status lt_libomp_launch(struct lt_queue *queue, struct lt_symbol *kernel,
                           const struct lt_launch *launch);

/* The same for a `nowait` kernel, on a thread that is in no team. Each of the kernel's parallel
 * regions gets one thread, unless it asks for more. */
lt_status lt_libomp_launch_deferred(struct lt_queue *queue, struct lt_symbol *kernel,
                                    const struct lt_launch *launch);

/* Waits for this thread's child tasks, without starting libomp. Inside a parallel region one of
 * them may be waiting for this thread, so there it returns false at once. */
bool lt_libomp_finish_tasks(void);

/* Keeps libomp's destructor from running, if libomp is a library of its own. Other libraries' still
 * run. Only for a process that is exiting. Returns whether this call was the one to do it. */
bool lt_libomp_leave_running(void);

/* The source location to pass to libomp when there is none. */
extern const struct tgt_ident lt_libomp_no_location;

/* What each thread of a parallel region runs. */
typedef void (*omp_outlined)(const int *thread, const int *number, void *data);

#define OMP_CALLER const struct tgt_ident *where, int thread
#define OMP_COPYPRIVATE \
  OMP_CALLER, size_t size, void *values, void (*copy)(void *, void *), int is_source
#define OMP_REDUCTION \
  OMP_CALLER, int count, size_t size, void *values, void (*combine)(void *, void *), void *lock
#define OMP_REDUCTION_ where, thread, count, size, values, combine, lock

/* The start of libomp's kmp_task_t. */
struct omp_task_record;
typedef int (*omp_task_body)(int thread, struct omp_task_record *task);
struct omp_task_record {
  void *shared;
  omp_task_body body;
};
#define OMP_TASK_ALLOCATION \
  OMP_CALLER, int flags, size_t size, size_t shared_size, omp_task_body body

/* The types of a loop's counter: X(suffix, type, the type of its steps). */
#define OMP_LOOP_TYPES(X) \
  X(4, int32_t, int32_t) X(4u, uint32_t, int32_t) X(8, int64_t, int64_t) X(8u, uint64_t, int64_t)
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define OMP_STATIC_LOOP(type, step)                                                               \
  OMP_CALLER, int schedule, int *is_last, type *lower, type *upper, step *stride, step increment, \
      step chunk
/* NOLINTEND(bugprone-macro-parentheses) */

/* The routines that omp/cpu runs kernels with: X(result, prefix, name, parameters...). */
#define OMP_ROUTINES(X)                                                                         \
  X(int, __kmpc_, global_thread_num, const struct tgt_ident *where)                             \
  X(void, __kmpc_, push_num_threads, OMP_CALLER, int count)                                     \
  X(void, __kmpc_, push_proc_bind, OMP_CALLER, int binding)                                     \
  X(void, __kmpc_, fork_call, const struct tgt_ident *where, int count, omp_outlined code, ...) \
  X(int, __kmp_, invoke_microtask, void *code, int thread, int number, int count,               \
    void **variables, void **frame)                                                             \
  X(void, __kmpc_, set_thread_limit, OMP_CALLER, int limit)                                     \
  X(void, __kmpc_, for_static_init_4, OMP_STATIC_LOOP(int32_t, int32_t))                        \
  X(void, __kmpc_, for_static_init_4u, OMP_STATIC_LOOP(uint32_t, int32_t))                      \
  X(void, __kmpc_, for_static_init_8, OMP_STATIC_LOOP(int64_t, int64_t))                        \
  X(void, __kmpc_, for_static_init_8u, OMP_STATIC_LOOP(uint64_t, int64_t))                      \
  X(void, __kmpc_, for_static_fini, OMP_CALLER)                                                 \
  X(struct omp_task_record *, __kmpc_, omp_task_alloc, OMP_TASK_ALLOCATION)                     \
  X(void, __kmpc_, omp_task_begin_if0, OMP_CALLER, struct omp_task_record *task)                \
  X(void, __kmpc_, omp_task_complete_if0, OMP_CALLER, struct omp_task_record *task)             \
  X(void, , omp_init_nest_lock, void *lock)                                                     \
  X(void, , omp_set_nest_lock, void *lock)                                                      \
  X(int, , omp_test_nest_lock, void *lock)                                                      \
  X(void, , omp_unset_nest_lock, void *lock)                                                    \
  X(void, __kmpc_, serialized_parallel, OMP_CALLER)                                             \
  X(void, __kmpc_, end_serialized_parallel, OMP_CALLER)                                         \
  X(void, __kmpc_, barrier, OMP_CALLER)                                                         \
  X(void, __kmpc_, copyprivate, OMP_COPYPRIVATE)                                                \
  X(int, __kmpc_, omp_taskyield, OMP_CALLER, int part)                                          \
  X(int, __kmpc_, cancel, OMP_CALLER, int construct)                                            \
  X(int, __kmpc_, cancellationpoint, OMP_CALLER, int construct)                                 \
  X(int, , omp_get_cancellation, void)                                                          \
  X(void, __kmpc_, ordered, OMP_CALLER)                                                         \
  X(void, __kmpc_, end_ordered, OMP_CALLER)                                                     \
  X(int, __kmpc_, reduce, OMP_REDUCTION)                                                        \
  X(int, __kmpc_, reduce_nowait, OMP_REDUCTION)                                                 \
  X(void, __kmpc_, end_reduce, OMP_CALLER, void *lock)                                          \
  X(void, __kmpc_, end_reduce_nowait, OMP_CALLER, void *lock)                                   \
  X(int, , omp_get_thread_num, void)                                                            \
  X(int, , omp_get_num_threads, void)                                                           \
  X(int, , omp_get_max_threads, void)                                                           \
  X(void, , omp_set_num_threads, int count)                                                     \
  X(int, , omp_get_num_procs, void)                                                             \
  X(int, , omp_get_dynamic, void)                                                               \
  X(void, , omp_set_dynamic, int is_dynamic)                                                    \
  X(void, , omp_set_schedule, unsigned kind, int chunk)                                         \
  X(uintptr_t, , omp_get_default_allocator, void)                                               \
  X(void, , omp_set_default_allocator, uintptr_t allocator)                                     \
  X(int, , omp_get_thread_limit, void)                                                          \
  X(int, , omp_get_team_num, void)                                                              \
  X(int, , omp_get_num_teams, void)                                                             \
  X(int, , omp_get_level, void)                                                                 \
  X(int, , omp_get_active_level, void)                                                          \
  X(int, , omp_get_max_active_levels, void)                                                     \
  X(void, , omp_set_max_active_levels, int levels)                                              \
  X(int, , omp_get_ancestor_thread_num, int level)                                              \
  X(int, , omp_get_team_size, int level)

struct omp_routines {
#define OMP_ROUTINE_FIELD(result, prefix, name, ...) result (*(name))(__VA_ARGS__);
  OMP_ROUTINES(OMP_ROUTINE_FIELD)
};

/* Finds them all on the first call, and stops the program if one is missing. */
const struct omp_routines *lt_libomp_routines(void);

/* ThreadSanitizer cannot see libomp's threads start and finish their work. These tell it that what
 * one thread did before releasing `object` happens before what another does after acquiring it. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define lt_libomp_tsan_release(object) __tsan_release(object)
#define lt_libomp_tsan_acquire(object) __tsan_acquire(object)
#else
#define lt_libomp_tsan_release(object) ((void)(object))
#define lt_libomp_tsan_acquire(object) ((void)(object))
#endif
