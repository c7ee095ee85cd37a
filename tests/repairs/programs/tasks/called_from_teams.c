// A team's own code calls functions of another file that make tasks and regions.
// with: team_callees.c
#include <omp.h>

#include "../parts/expect.h"
#include "../parts/team_callees.h"

static int count_in_teams(int on_device) {
  int counter = 0;
#pragma omp target teams distribute if (on_device) num_teams(1) thread_limit(64) map(counter)
  for (int i = 0; i < 3; i++) {
    with_tasks(&counter);
    with_taskloop(&counter);
    with_false_if(&counter);
    with_tasks(&counter);
  }
  return counter;
}

static int count_deferred_targets(void) {
  int counter = 0;
#pragma omp teams distribute num_teams(1) thread_limit(64)
  for (int i = 0; i < 3; i++) {
    with_deferred_target(&counter);
    with_false_if(&counter);
    with_async_copy(&counter);
  }
  return counter;
}

int main(void) {
  EXPECT(count_deferred_targets(), 3 * 3 * 4);
  for (int on_device = 0; on_device < 2; on_device++) {
    omp_set_max_active_levels(1);
    EXPECT(count_in_teams(on_device), 3 * 4 * 4);
    omp_set_max_active_levels(3);
#pragma omp parallel num_threads(2)
#pragma omp masked
    EXPECT(count_in_teams(on_device), 3 * 4 * 4);
  }
  return failures;
}
