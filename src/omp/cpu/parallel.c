/* Implements the GPU-style entry points that flang's kernels call, on top of libomp. */
#include "omp/cpu/parallel.h"

#include <stdlib.h>

#include "base/sync.h"
#include "omp/common/exports.h"
#include "omp/common/report.h"
#include "omp/cpu/cancellation.h"
#include "omp/cpu/league.h"

/* A parallel region. It lives on the stack of the thread that began it. */
struct region {
  omp_outlined code;
  void *data;
  const struct omp_team *team;  /* or null */
  _Atomic uint64_t *loops_done; /* by each thread */
  struct lt_signal progress;
  struct omp_cancel_team cancellation;
};

/* One thread's part in a region. */
struct implicit_task {
  struct region *region;
  int number;
  int level; /* libomp's nesting level, which tells it from regions that called C code begins */
  bool is_in_loop, has_turn;
};

static LT_THREAD_LOCAL struct implicit_task *innermost;

static struct implicit_task *current_task(void) {
  return innermost && innermost->level == lt_libomp_routines()->omp_get_level() ? innermost : NULL;
}

/* -1 tells the calling thread to run the team's code, as the main thread does on a GPU. */
int lt_omp_target_init(const void *kernel, const void *launch) {
  (void)kernel, (void)launch;
  return -1;
}

void lt_omp_target_deinit(void) {}

static void run_implicit_task(const int *thread, const int *number, void *argument) {
  const struct omp_routines *libomp = lt_libomp_routines();
  struct region *region = argument;
  lt_libomp_tsan_acquire(region);
  struct implicit_task task = {region, libomp->omp_get_thread_num(), libomp->omp_get_level(), false,
                               false};
  struct implicit_task *outer_task = innermost;
  const struct omp_team *outer_team = lt_omp_team;
  struct omp_team team;
  if (region->team) {
    team = *region->team;
    team.spare_threads /= libomp->omp_get_num_threads();
  }
  lt_omp_team = region->team ? &team : NULL;
  innermost = &task;
  struct omp_cancel_thread cancellation;
  lt_omp_cancellation_enter(&cancellation, &region->cancellation, task.level);
  struct omp_task_identity outer_identity = lt_omp_task_begin();
  region->code(thread, number, region->data);
  lt_omp_task = outer_identity;
  /* Tasks that are left over have to run while the thread still knows its team. */
  libomp->barrier(&lt_libomp_no_location, *thread);
  lt_omp_cancellation_leave(&cancellation);
  innermost = outer_task;
  lt_omp_team = outer_team;
  lt_libomp_tsan_release(region);
}

enum { FEW_THREADS = 64, NO_BINDING = -1 };

void lt_omp_parallel_60(const struct tgt_ident *where, int thread, int is_parallel, int threads,
                        int binding, omp_outlined code, void *wrapper, void **values, int64_t count,
                        int is_strict) {
  (void)wrapper, (void)is_strict;
  if (count > 1)
    lt_omp_stop(where, "a parallel region has %lld arguments, where flang 22 passes at most one",
                (long long)count);
  const struct omp_routines *libomp = lt_libomp_routines();
  if (!is_parallel)
    threads = 1;
  else if (threads <= 0)
    threads = libomp->omp_get_max_threads();
  if (lt_omp_team && threads > lt_omp_team->spare_threads)
    threads = lt_omp_team->spare_threads;

  _Atomic uint64_t few[FEW_THREADS] = {0};
  struct region region = {.code = code, .data = count ? values[0] : NULL, .team = lt_omp_team};
  region.loops_done = threads <= FEW_THREADS ? few : calloc((size_t)threads, sizeof *few);
  if (!region.loops_done)
    lt_omp_stop(where, "cannot start %d threads: %s", threads, lt_no_host_memory.text);
  libomp->push_num_threads(where, thread, threads);
  if (binding != NO_BINDING)
    libomp->push_proc_bind(where, thread, binding);
  lt_libomp_tsan_release(&region);
  libomp->fork_call(where, 1, run_implicit_task, &region);
  lt_libomp_tsan_acquire(&region);
  if (region.loops_done != few)
    free((void *)region.loops_done);
}

struct omp_share lt_omp_loop_begin(uint64_t trips, int among) {
  const struct omp_routines *libomp = lt_libomp_routines();
  struct omp_share share = {0, trips};
  if (among & OMP_AMONG_TEAMS)
    share = lt_omp_share_of(share, lt_omp_team_get_team_num(), lt_omp_team_get_num_teams());
  if (among & OMP_AMONG_THREADS)
    share = lt_omp_share_of(share, libomp->omp_get_thread_num(), libomp->omp_get_num_threads());
  struct implicit_task *task = among == OMP_AMONG_THREADS ? current_task() : NULL;
  if (task) {
    task->is_in_loop = true;
    task->has_turn = false;
  }
  return share;
}

/* The barrier after a `do` is here, since flang emits none and does not say whether the loop had
 * `nowait`. A loop that is also shared among teams is the last thing in its region, so
 * needs none. */
void lt_omp_loop_end(const struct tgt_ident *where, int among) {
  if (among != OMP_AMONG_THREADS)
    return;
  struct implicit_task *task = current_task();
  if (task) {
    task->is_in_loop = false;
    task->region->loops_done[task->number]++;
    lt_signal_notify(&task->region->progress);
  }
  lt_omp_cancellable_barrier(where, lt_libomp_routines()->global_thread_num(where));
}

static void await_loop(struct region *region, int other, uint64_t loops) {
  for (;;) {
    unsigned seen = lt_signal_read(&region->progress);
    if (region->loops_done[other] >= loops)
      return;
    lt_signal_wait(&region->progress, seen);
  }
}

/* Each thread has one block of the loop, so its turn comes when all before it have finished. */
void lt_omp_ordered(OMP_CALLER) {
  struct implicit_task *task = current_task();
  if (!task || !task->is_in_loop) {
    lt_libomp_routines()->ordered(where, thread);
    return;
  }
  for (int other = 0; other < task->number && !task->has_turn; other++)
    await_loop(task->region, other, task->region->loops_done[task->number] + 1);
  task->has_turn = true;
}

void lt_omp_end_ordered(OMP_CALLER) {
  const struct implicit_task *task = current_task();
  if (!task || !task->is_in_loop)
    lt_libomp_routines()->end_ordered(where, thread);
}
