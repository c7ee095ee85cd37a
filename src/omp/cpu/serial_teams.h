/* A fast path for serial teams: those that have one thread each, and do nothing but share a loop.
 *
 * Code for GPUs often asks for a team for every few hundred iterations. Each has its own copies of
 * variables, so all must run, and libomp's part in each would cost more than its work. So if the
 * image imports nothing that would notice, a parallel region becomes a plain call, and reductions
 * do without libomp. */
#pragma once
#include "omp/cpu/league.h"

/* A thread that runs such teams, one after another. It lives on that thread's stack. */
struct omp_serial_worker {
  struct omp_team *team;
  int thread;        /* libomp's number for it */
  const void *stack; /* where the first team's frames begin */
  void (*run_team)(const struct omp_serial_worker *worker);

  /* The rest starts as zeros. */
  int depth;            /* of the loops and parallel regions that the team is in */
  bool has_distributed; /* the team's latest outermost loop was its `distribute` */
  int open_reductions;  /* those that have yet to end, other than the teams' own */
  void *first_values;   /* the private copies of the team that has begun the teams' reduction */
};

/* Called as the team begins a loop, which lt_omp_serial_for_static_fini ends. */
static inline void lt_omp_serial_begin_loop(struct omp_serial_worker *worker, bool is_distribute) {
  if (!worker->depth++)
    worker->has_distributed = is_distribute;
}

/* Returns null unless this thread is running such a team. */
static inline struct omp_serial_worker *lt_omp_serial_worker(void) {
  return lt_omp_team ? lt_omp_team->serial_worker : NULL;
}

/* Runs teams until none is left for this thread. */
void lt_omp_serial_run(struct omp_serial_worker *worker);

/* An image that allows the fast path gets these in place of libomp's. In any other team, they call
 * what it would otherwise get. */
void lt_omp_serial_push_num_threads(OMP_CALLER, int count);
void lt_omp_serial_barrier(OMP_CALLER);
void lt_omp_serial_for_static_fini(OMP_CALLER);
int lt_omp_serial_reduce(OMP_REDUCTION);
int lt_omp_serial_reduce_nowait(OMP_REDUCTION);
void lt_omp_serial_end_reduce(OMP_CALLER, void *lock);
void lt_omp_serial_end_reduce_nowait(OMP_CALLER, void *lock);
