/* Declares the device runtime's functions to which the passes in src/compiler/passes/teams add
 * calls. The passes and the runtime always come from one build, so this is not part of the device
 * protocol.
 *
 * "Team code" is a kernel's code outside parallel regions. In an SPMD kernel all threads step
 * through it. In a generic kernel only the main thread runs it, while the workers wait for
 * regions. */
#pragma once
#include <stdint.h>

struct tgt_kernel_environment;
struct lt_gpu_launch;
struct lt_scope;
struct lt_local;

/* openmp/kernel.c. Every thread of a kernel first calls one of these three, and exits if it returns
 * 0. __lighter_start_alone lets only thread 0 continue. Both environments last for the launch. */
#define LT_ENVIRONMENTS const struct tgt_kernel_environment *kernel, struct lt_gpu_launch *launch
int32_t __lighter_start_alone(LT_ENVIRONMENTS);
int32_t __lighter_start_spmd(LT_ENVIRONMENTS);
/* Workers stay inside this call until the main thread has finished, and call `run` for each
 * region. */
int32_t __lighter_start_generic(LT_ENVIRONMENTS, void (*run)(uint32_t region));

/* For an SPMD kernel's team code. The first returns the thread's number in the block. All threads
 * must call the second at the same instruction. The third stores the thread's state again, so that
 * the optimiser knows that it is in team code. */
uint32_t __lighter_thread(void);
void __lighter_team_barrier(void);
void __lighter_assume_team_code(void);

/* Returns the number of workers if the caller is a generic kernel's main thread outside parallel
 * regions, and otherwise 0. */
uint32_t __lighter_idle_workers(void);
/* Makes the workers run the region with that number, which is not 0, and waits until they
 * finish. */
void __lighter_run_on_workers(uint32_t region);

/* openmp/lockstep.c, for the passes in src/compiler/passes/barriers. Code that waits for another
 * thread calls the first before each attempt. Where the passes can, they replace the call with code
 * that lets the other lanes of an AMD wavefront run, and its result with 1. Otherwise it returns
 * 0. */
int32_t __lighter_yield(void);
/* Whether the caller may go on from a yield in that round of its dispatch loop. */
int32_t __lighter_may_resume(uint32_t round);
/* Whether the caller's innermost parallel region has no other thread. */
int32_t __lighter_is_alone(void);
/* Whether the threads of the caller's current loop must ask for their chunks together. */
int32_t __lighter_is_loop_ordered(void);
/* The first returns how many bytes of its stack, a multiple of 16, the caller may take for the
 * frames of recursive functions that wait. The second aborts the kernel unless a new frame fits in
 * them. */
uint32_t __lighter_room_for_frames(void);
void __lighter_check_frame(int32_t fits);
/* Aborts the kernel unless all of the region's threads in the caller's wavefront call it
 * together. */
void __lighter_check_lanes(void);
/* Calls the function with those arguments, in one of the calling lanes at a time. */
void __lighter_call_lane_by_lane(void (*function)(void *, void *), void *first, void *second);

/* openmp/parallel.c. All threads that could take part in a region call both functions, with the
 * same `outer`: LT_SCOPE_WORDS 32-bit words of their own, in which the first saves their state. The
 * first returns the thread's number in the block, or -1 if the thread takes no part. Neither
 * provides the barriers between the region and the team code; the caller adds those. */
enum { LT_SCOPE_WORDS = 4 };
int32_t __lighter_parallel_begin(struct lt_scope *outer, int32_t condition, int32_t threads,
                                 int32_t is_strict);
void __lighter_parallel_end(const struct lt_scope *outer);

/* openmp/locals.c. These allocate memory that all of a team's threads can reach, and abort the
 * kernel with a message if none is left. Each thread frees its own allocations, in reverse order
 * and with the same sizes. */
void *__lighter_allocate_local(uint64_t size);
void __lighter_free_local(void *address, uint64_t size);

/* These allocate likewise, and record the block on a list that starts as null. Inside a parallel
 * region, the second allocates nothing and returns `own`. */
void *__lighter_push_local(struct lt_local **list, uint64_t size, uint64_t alignment);
void *__lighter_push_team_local(struct lt_local **list, uint64_t size, uint64_t alignment,
                                void *own);
/* Any thread may call this. `spare` is room on the caller's stack, which is used instead of the
 * heap if it is free and large enough. */
void *__lighter_push_thread_local(struct lt_local **list, uint64_t size, uint64_t alignment,
                                  struct lt_local *spare, uint64_t spare_size);
/* The first returns the list's length. The second frees the newest blocks until `kept` remain. */
uint64_t __lighter_count_locals(struct lt_local **list);
void __lighter_pop_locals(struct lt_local **list, uint64_t kept);

/* A pool in global memory for the team variables that do not fit in shared memory. A team holds one
 * slot from its start to its end. Claiming a slot spins until one is free. */
struct lt_team_pool {
  char *slots;
  uint32_t *is_taken;
  uint64_t slot_size, slot_count;
};
void *__lighter_claim_slot(const struct lt_team_pool *pool);
void __lighter_release_slot(const struct lt_team_pool *pool, void *slot);

/* openmp/deferred_tasks.c, for kernels that use `detach`. */
struct lt_task;
struct lt_dependence;
struct lt_implicit_task;

/* The thread that runs the team code calls this before any of the others. */
void __lighter_begin_team_tasks(void);

/* A thread calls these around its team code, and around its part of each parallel region. `task` is
 * LT_IMPLICIT_TASK_WORDS 64-bit words of its own. No task may be incomplete at the end. */
enum { LT_IMPLICIT_TASK_WORDS = 24 };
void __lighter_begin_implicit_task(struct lt_implicit_task *task);
void __lighter_end_implicit_task(struct lt_implicit_task *task);

/* A thread calls these around a parallel region that it starts. */
void __lighter_suspend_tasks(void);
void __lighter_resume_tasks(void);

/* The compiler's two lists of a task's dependences. They are only read during a call. */
#define LT_DEPENDENCES                                                  \
  int32_t count, const struct lt_dependence *list, int32_t other_count, \
      const struct lt_dependence *other_list

enum lt_task_wait {
  LT_WAIT_NOTHING,
  LT_WAIT_CHILDREN,
  LT_WAIT_GROUP, /* also ends the innermost `taskgroup` */
  LT_WAIT_ALL,
  LT_WAIT_DEPENDENCES,
  LT_WAIT_DEPENDENCES_IF_FINAL, /* a final task's children cannot be deferred */
  LT_WAIT_THREADS,              /* until all of the region's threads wait for this */
};

/* Runs the caller's tasks that are ready, and returns whether its wait is over. Until then, the
 * caller must repeat the same call. `has_yielded` is the result of __lighter_yield, which it calls
 * before each. Aborts the kernel if the wait can never end. */
int32_t __lighter_poll_tasks(enum lt_task_wait wait, int32_t has_yielded, LT_DEPENDENCES);

/* The first two return whether the caller must now run a part of the task's body, and then call the
 * second. Only an untied task has more than one part. The third runs a part. */
int32_t __lighter_submit_task(struct lt_task *task, LT_DEPENDENCES);
int32_t __lighter_end_task_part(struct lt_task *task);
void __lighter_run_task_part(struct lt_task *task);

/* As __lighter_submit_task, for a task whose dependences are met and whose body must run now. */
void __lighter_begin_undeferred_task(struct lt_task *task, LT_DEPENDENCES);
void __lighter_submit_empty_task(LT_DEPENDENCES);
void __lighter_begin_taskgroup(void);

/* `lower` and `upper` point into `pattern`, the task that is copied for each chunk and never runs
 * itself. */
typedef void lt_task_copier(struct lt_task *to, struct lt_task *from, int32_t has_last);
#define LT_TASKLOOP                                                                        \
  struct lt_task *pattern, int64_t *lower, int64_t *upper, int64_t step, int32_t division, \
      uint64_t amount, int32_t is_strict, lt_task_copier *copy
void __lighter_taskloop(LT_TASKLOOP);
