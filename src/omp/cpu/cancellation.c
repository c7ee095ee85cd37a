/* Implements `cancel` and `cancellation point` for flang's kernels on the CPU device.
 *
 * libomp keeps the state of a taskgroup. Its cancellation of the other constructs needs every
 * barrier of the region to be a special one, and a barrier in a called procedure never is. So that
 * state is kept here, and no thread enters one of libomp's barriers until all are known to. */
#include "omp/cpu/cancellation.h"

#include <sched.h>
#include <time.h>

#include "base/sync.h"
#include "device/fortran_loops.h"
#include "omp/common/exports.h"
#include "omp/cpu/league.h"

static LT_THREAD_LOCAL struct omp_cancel_thread *innermost;

void lt_omp_cancellation_enter(struct omp_cancel_thread *own, struct omp_cancel_team *team,
                               int level) {
  *own = (struct omp_cancel_thread){.team = team, .outer = innermost, .level = level};
  innermost = own;
}

void lt_omp_cancellation_leave(const struct omp_cancel_thread *own) { innermost = own->outer; }

static bool is_in_own_region(void) {
  return innermost && innermost->level == lt_libomp_routines()->omp_get_level();
}

/* Outside flang's parallel regions, a thread acts as a team of one. */
static struct omp_cancel_thread *current_thread(void) {
  static LT_THREAD_LOCAL struct omp_cancel_team team;
  static LT_THREAD_LOCAL struct omp_cancel_thread alone;
  alone.team = &team;
  return is_in_own_region() ? innermost : &alone;
}

static void back_off(unsigned round) {
  enum { YIELDS = 1000, NAP_NS = 100000 };
  if (round < YIELDS)
    sched_yield();
  else
    nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
}

bool lt_omp_await_team(const struct tgt_ident *where, int thread) {
  if (LT_LIKELY(!innermost || !innermost->may_lose_others) || !is_in_own_region())
    return true;
  const struct omp_routines *libomp = lt_libomp_routines();
  struct omp_cancel_team *team = innermost->team;
  if (team->is_cancelled)
    return false;
  uint64_t all = ++innermost->arrivals * (uint64_t)libomp->omp_get_num_threads();
  team->arrivals++;
  for (unsigned round = 0;; round++) {
    /* A thread may pass and then cancel, so the flag is read before the count. */
    bool is_cancelled = team->is_cancelled;
    if (team->arrivals >= all)
      return true;
    if (is_cancelled)
      return false;
    libomp->omp_taskyield(where, thread, 0); /* a barrier runs the team's tasks */
    back_off(round);
  }
}

static bool check_worksharing(struct omp_cancel_thread *own, bool cancels) {
  if (cancels)
    own->team->cancelled_construct = own->construct;
  own->has_left = own->team->cancelled_construct == own->construct;
  return own->has_left;
}

static bool check_taskgroup(bool cancels) {
  enum { LIBOMP_TASKGROUP = 4 };
  const struct omp_routines *libomp = lt_libomp_routines();
  int thread = libomp->global_thread_num(&lt_libomp_no_location);
  return (cancels ? libomp->cancel : libomp->cancellationpoint)(&lt_libomp_no_location, thread,
                                                                LIBOMP_TASKGROUP);
}

static bool check(struct omp_cancel_thread *own, int construct, bool cancels) {
  if (construct == LT_CANCEL_WORKSHARING)
    return check_worksharing(own, cancels);
  if (construct == LT_CANCEL_TASKGROUP)
    return check_taskgroup(cancels) || own->team->is_cancelled;
  if (cancels)
    own->team->is_cancelled = true;
  return own->team->is_cancelled;
}

int lt_omp_cancellation(int request, int construct) {
  const struct omp_routines *libomp = lt_libomp_routines();
  if (!libomp->omp_get_cancellation())
    return false;
  struct omp_cancel_thread *own = current_thread();
  switch (request) {
  case LT_CANCEL_BEGIN:
    own->may_lose_others |= construct == LT_CANCEL_PARALLEL;
    own->construct += construct == LT_CANCEL_WORKSHARING;
    own->has_left = false;
    return false;
  case LT_CANCEL_HAS_LEFT:
    return own->has_left;
  case LT_CANCEL_AWAIT_TEAM:
    return !lt_omp_await_team(&lt_libomp_no_location,
                              libomp->global_thread_num(&lt_libomp_no_location));
  default:
    return check(own, construct, request == LT_CANCEL_ACTIVATE);
  }
}

void lt_omp_cancellable_barrier(OMP_CALLER) {
  if (lt_omp_await_team(where, thread))
    lt_libomp_routines()->barrier(where, thread);
}

void lt_omp_cancellable_copyprivate(OMP_COPYPRIVATE) {
  if (lt_omp_await_team(where, thread))
    lt_libomp_routines()->copyprivate(where, thread, size, values, copy, is_source);
}

/* OpenMP leaves the result of a cancelled reduction undefined. 0 tells the caller to do nothing. */
int lt_omp_cancellable_reduce(OMP_REDUCTION) {
  return lt_omp_await_team(where, thread) ? lt_omp_team_reduce(OMP_REDUCTION_) : 0;
}

int lt_omp_cancellable_reduce_nowait(OMP_REDUCTION) {
  return lt_omp_await_team(where, thread) ? lt_omp_team_reduce_nowait(OMP_REDUCTION_) : 0;
}
