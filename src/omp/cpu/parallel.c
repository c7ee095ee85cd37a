#include "omp/cpu/parallel.h"

#include <stdlib.h>

#include "base/sync.h"
#include "omp/common/exports.h"
#include "omp/common/report.h"
#include "omp/cpu/league.h"

/* On the stack of the thread that began it. */
struct region {
  omp_outlined code;
  void *data;
  const struct omp_team *team;  /* or null */
  _Atomic uint64_t *loops_done; /* by each thread */
  struct lt_signal progress;
};

/* One thread's part in a region. */
struct member {
  struct region *region;
  int number;
  int level; /* C code that it calls may begin regions of which nothing is known here */
  bool is_in_loop, has_turn;
};

static LT_THREAD_LOCAL struct member *innermost;

static struct member *this_member(void) {
  return innermost && innermost->level == lt_libomp_routines()->omp_get_level() ? innermost : NULL;
}

/* Whoever calls a kernel is the first thread of a team, and runs its code. */
int lt_omp_target_init(const void *kernel, const void *launch) {
  (void)kernel, (void)launch;
  return -1;
}

void lt_omp_target_deinit(void) {}

static void take_part(const int *thread, const int *number, void *argument) {
  const struct omp_routines *libomp = lt_libomp_routines();
  struct region *region = argument;
  lt_libomp_tsan_acquire(region);
  struct member member = {region, libomp->omp_get_thread_num(), libomp->omp_get_level(), false,
                          false};
  struct member *outer_member = innermost;
  const struct omp_team *outer_team = lt_omp_team;
  struct omp_team team;
  if (region->team) {
    team = *region->team;
    team.spare_threads /= libomp->omp_get_num_threads();
  }
  lt_omp_team = region->team ? &team : NULL;
  innermost = &member;
  region->code(thread, number, region->data);
  /* Tasks that are left over have to run while the thread still knows its team. */
  libomp->barrier(&lt_libomp_no_location, *thread);
  innermost = outer_member;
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
  libomp->fork_call(where, 1, take_part, &region);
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
  struct member *member = among == OMP_AMONG_THREADS ? this_member() : NULL;
  if (member) {
    member->is_in_loop = true;
    member->has_turn = false;
  }
  return share;
}

/* flang puts no barrier after a `do`, and does not say whether it had `nowait`. A loop that is also
 * shared among teams is the last thing in its region. */
void lt_omp_loop_end(const struct tgt_ident *where, int among) {
  if (among != OMP_AMONG_THREADS)
    return;
  struct member *member = this_member();
  if (member) {
    member->is_in_loop = false;
    member->region->loops_done[member->number]++;
    lt_signal_notify(&member->region->progress);
  }
  const struct omp_routines *libomp = lt_libomp_routines();
  libomp->barrier(where, libomp->global_thread_num(where));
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
  struct member *member = this_member();
  if (!member || !member->is_in_loop) {
    lt_libomp_routines()->ordered(where, thread);
    return;
  }
  for (int other = 0; other < member->number && !member->has_turn; other++)
    await_loop(member->region, other, member->region->loops_done[member->number] + 1);
  member->has_turn = true;
}

void lt_omp_end_ordered(OMP_CALLER) {
  const struct member *member = this_member();
  if (!member || !member->is_in_loop)
    lt_libomp_routines()->end_ordered(where, thread);
}
