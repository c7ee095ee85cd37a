/* Implements serial_teams.h. */
#include "omp/cpu/serial_teams.h"

void lt_omp_serial_run(struct omp_serial_worker *worker) {
  while (lt_omp_team_take_next(worker->team)) {
    worker->has_distributed = false;
    worker->run_team(worker);
  }
}

void lt_omp_serial_push_num_threads(OMP_CALLER, int count) {
  if (!lt_omp_serial_worker())
    lt_libomp_routines()->push_num_threads(where, thread, count);
}

void lt_omp_serial_barrier(OMP_CALLER) {
  if (!lt_omp_serial_worker())
    lt_libomp_routines()->barrier(where, thread);
}

void lt_omp_serial_for_static_fini(OMP_CALLER) {
  struct omp_serial_worker *worker = lt_omp_serial_worker();
  if (worker)
    worker->depth--;
  else
    lt_libomp_routines()->for_static_fini(where, thread);
}

/* How the caller of a reduction is to add its private copies to the originals. */
enum { NOT_AT_ALL, PLAINLY, ATOMICALLY };

/* Whether the stack can surely hold a second team beside this one. */
static bool is_team_small(const struct omp_serial_worker *worker) {
  enum { SMALL = 32 << 10 };
  return (uintptr_t)worker->stack - (uintptr_t)__builtin_frame_address(0) <= SMALL;
}

/* The teams' own reduction follows their loop. The first team to reach it waits there while the
 * thread runs its other teams, which add to that team's copies. So a thread takes the lock once.
 * libomp's interface lets a compiler leave out `combine`. */
static int reduce(struct omp_serial_worker *worker, void *values, void (*combine)(void *, void *)) {
  if (worker->depth || !worker->has_distributed)
    return ATOMICALLY;
  if (worker->first_values) {
    combine(worker->first_values, values);
    return NOT_AT_ALL;
  }
  if (combine && is_team_small(worker)) {
    int number = worker->team->number;
    worker->first_values = values;
    lt_omp_serial_run(worker);
    worker->first_values = NULL;
    worker->team->number = number;
  }
  lt_lock_acquire(&worker->team->league->reducing);
  return PLAINLY;
}

/* A reduction that is done atomically has an end only if it is not `nowait`. */
int lt_omp_serial_reduce(OMP_REDUCTION) {
  struct omp_serial_worker *worker = lt_omp_serial_worker();
  if (!worker)
    return lt_omp_team_reduce(OMP_REDUCTION_);
  int method = reduce(worker, values, combine);
  worker->open_reductions += method == ATOMICALLY;
  return method;
}

int lt_omp_serial_reduce_nowait(OMP_REDUCTION) {
  struct omp_serial_worker *worker = lt_omp_serial_worker();
  return worker ? reduce(worker, values, combine) : lt_omp_team_reduce_nowait(OMP_REDUCTION_);
}

void lt_omp_serial_end_reduce(OMP_CALLER, void *lock) {
  struct omp_serial_worker *worker = lt_omp_serial_worker();
  if (!worker)
    lt_omp_team_end_reduce(where, thread, lock);
  else if (worker->open_reductions)
    worker->open_reductions--;
  else
    lt_lock_release(&worker->team->league->reducing);
}

void lt_omp_serial_end_reduce_nowait(OMP_CALLER, void *lock) {
  if (lt_omp_serial_worker())
    lt_lock_release(&lt_omp_team->league->reducing);
  else
    lt_omp_team_end_reduce_nowait(where, thread, lock);
}
