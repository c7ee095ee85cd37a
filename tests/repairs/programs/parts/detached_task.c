// The function that detached_from_teams.c calls. It adds 4 to its counter.
#include <omp.h>

#pragma omp begin declare target
void with_detached_task(int *counter) {
  int value = 0;
  omp_event_handle_t event;
#pragma omp task detach(event) shared(value) depend(out : value)
  value = 2;
  omp_fulfill_event(event);
#pragma omp task shared(value) depend(inout : value)
  value *= 2;
#pragma omp taskwait
#pragma omp atomic
  *counter += value;
}
#pragma omp end declare target
