/* Cancellation in flang's kernels on the CPU device. Its entry point, lt_omp_cancellation, is
 * declared in omp/common/exports.h. */
#pragma once
#include <stdatomic.h>

#include "omp/libomp/libomp.h"

/* What the threads of one parallel region share. It starts as zeros. */
struct omp_cancel_team {
  atomic_bool is_cancelled;             /* by `cancel parallel` */
  _Atomic uint64_t cancelled_construct; /* the number of a `do` or `sections`, or 0 */
  _Atomic uint64_t arrivals;            /* in lt_omp_await_team, by all threads together */
};

/* One thread's part. Only cancellation.c reads the fields. */
struct omp_cancel_thread {
  struct omp_cancel_team *team;
  struct omp_cancel_thread *outer;
  int level;            /* libomp's nesting level */
  bool may_lose_others; /* the region has a `cancel parallel`, and cancellation is on */
  bool has_left;        /* its current `do` or `sections` */
  uint64_t construct;   /* how many of those it has begun that can be cancelled */
  uint64_t arrivals;
};

/* Each thread calls these around its part in a region, and keeps `own` alive in between. */
void lt_omp_cancellation_enter(struct omp_cancel_thread *own, struct omp_cancel_team *team,
                               int level);
void lt_omp_cancellation_leave(const struct omp_cancel_thread *own);

/* Precedes each call of libomp that needs all threads of the team. Returns false if the region has
 * been cancelled, and the call must then be skipped. In a region that can be cancelled, it blocks
 * until that happens or all threads have arrived, so all get the same answer. */
bool lt_omp_await_team(const struct tgt_ident *where, int thread);

/* libomp's routines, each preceded by lt_omp_await_team. An image with flang's kernels gets these
 * in their place. */
void lt_omp_cancellable_barrier(OMP_CALLER);
void lt_omp_cancellable_copyprivate(OMP_COPYPRIVATE);
int lt_omp_cancellable_reduce(OMP_REDUCTION);
int lt_omp_cancellable_reduce_nowait(OMP_REDUCTION);
