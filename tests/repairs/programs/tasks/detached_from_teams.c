// A team's own code calls a function of another file that makes a detached task.
// with: detached_task.c team_callees.c
#include "../parts/expect.h"
#include "../parts/team_callees.h"

void with_detached_task(int *counter);

int main(void) {
  for (int on_device = 0; on_device < 2; on_device++) {
    int counter = 0;
#pragma omp target teams distribute if (on_device) num_teams(1) thread_limit(64) map(counter)
    for (int i = 0; i < 3; i++) {
      with_detached_task(&counter);
      with_false_if(&counter);
    }
    EXPECT(counter, 3 * 2 * 4);
  }
  return failures;
}
