// The functions that called_from_teams.c calls. Each adds 4 to its counter.
#include "team_callees.h"

#include <omp.h>

void with_tasks(int *counter) {
  int value = 0;
#pragma omp task shared(value) depend(out : value)
  {
#pragma omp task shared(value)
    value = 1;
#pragma omp taskwait
  }
#pragma omp task untied shared(value) depend(inout : value)
  {
    value++;
#pragma omp taskyield
    value *= 2;
  }
#pragma omp taskwait
#pragma omp atomic
  *counter += value;
}

void with_taskloop(int *counter) {
  int sum = 0;
#pragma omp taskloop num_tasks(3) reduction(+ : sum)
  for (int i = 0; i < 4; i++)
    sum++;
#pragma omp atomic
  *counter += sum;
}

void with_false_if(int *counter) {
#pragma omp parallel if (!counter)
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 4; i++)
#pragma omp atomic
    ++*counter;
}

void with_deferred_target(int *counter) {
  int value = 1;
#pragma omp target nowait map(value) depend(inout : value)
  value++;
#pragma omp target nowait map(value) depend(inout : value)
  value *= 2;
#pragma omp taskwait
  *counter += value;
}

void with_async_copy(int *counter) {
  int four = 4, value = 0, host = omp_get_initial_device();
  omp_target_memcpy_async(&value, &four, sizeof value, 0, 0, host, host, 0, NULL);
#pragma omp taskwait
  *counter += value;
}
