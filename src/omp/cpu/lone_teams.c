/* Implements lone_teams.h. */
#include "omp/cpu/lone_teams.h"

void lt_omp_lone_run(struct omp_lone_worker *worker) {
  while (lt_omp_team_take_next(worker->team))
    worker->run_team(worker);
}

void lt_omp_lone_push_num_threads(OMP_CALLER, int count) {
  if (!lt_omp_lone_worker())
    lt_libomp_routines()->push_num_threads(where, thread, count);
}

void lt_omp_lone_barrier(OMP_CALLER) {
  if (!lt_omp_lone_worker())
    lt_libomp_routines()->barrier(where, thread);
}

void lt_omp_lone_for_static_fini(OMP_CALLER) {
  struct omp_lone_worker *worker = lt_omp_lone_worker();
  if (worker)
    worker->open_loops--;
  else
    lt_libomp_routines()->for_static_fini(where, thread);
}

/* How the caller of a reduction is to add its private copies to the originals. */
enum { NOT_AT_ALL, PLAINLY, ATOMICALLY };

/* The teams' own reduction follows their loop. The first team to reach it waits there while the
 * thread runs its other teams, which add to that team's copies. So a thread takes the lock once. */
static int reduce(struct omp_lone_worker *worker, void *values, void (*combine)(void *, void *)) {
  if (worker->open_loops)
    return ATOMICALLY;
  if (worker->first_values) {
    combine(worker->first_values, values);
    return NOT_AT_ALL;
  }
  if (combine) { /* libomp's interface lets a compiler leave it out */
    int number = worker->team->number;
    worker->first_values = values;
    lt_omp_lone_run(worker);
    worker->first_values = NULL;
    worker->team->number = number;
  }
  lt_lock_acquire(&worker->team->league->reducing);
  return PLAINLY;
}

static void end_reduce(const struct omp_lone_worker *worker) {
  if (!worker->open_loops)
    lt_lock_release(&worker->team->league->reducing);
}

int lt_omp_lone_reduce(OMP_REDUCTION) {
  struct omp_lone_worker *worker = lt_omp_lone_worker();
  return worker ? reduce(worker, values, combine) : lt_omp_team_reduce(OMP_REDUCTION_);
}

int lt_omp_lone_reduce_nowait(OMP_REDUCTION) {
  struct omp_lone_worker *worker = lt_omp_lone_worker();
  return worker ? reduce(worker, values, combine) : lt_omp_team_reduce_nowait(OMP_REDUCTION_);
}

void lt_omp_lone_end_reduce(OMP_CALLER, void *lock) {
  if (lt_omp_lone_worker())
    end_reduce(lt_omp_lone_worker());
  else
    lt_omp_team_end_reduce(where, thread, lock);
}

void lt_omp_lone_end_reduce_nowait(OMP_CALLER, void *lock) {
  if (lt_omp_lone_worker())
    end_reduce(lt_omp_lone_worker());
  else
    lt_omp_team_end_reduce_nowait(where, thread, lock);
}
