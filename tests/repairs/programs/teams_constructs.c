// A `teams loop` of its own runs every iteration, and a team can make tasks without `parallel`.
#include "parts/expect.h"

enum { TRIPS = 150 };

static void count(int *runs) { ++*runs; }

int main(void) {
  int runs[TRIPS] = {0}, sum = 0, tasks = 0, wrong = 0;
#pragma omp target map(runs)
#pragma omp teams loop
  for (long i = 0; i < TRIPS; i++)
    count(&runs[i]);
#pragma omp target map(runs, sum)
#pragma omp teams loop num_teams(2) thread_limit(1) reduction(+ : sum)
  for (int i = 0; i < TRIPS; i++) {
    sum += i;
#pragma omp parallel num_threads(1)
    count(&runs[i]);
  }
  for (int i = 0; i < TRIPS; i++)
    wrong += runs[i] != 2;
  EXPECT(wrong, 0);
  EXPECT(sum, TRIPS * (TRIPS - 1) / 2);

  for (int on_device = 0; on_device < 2; on_device++) {
#pragma omp target teams distribute if (on_device) num_teams(1) thread_limit(64) map(tasks)
    for (int i = 0; i < 3; i++) {
#pragma omp task shared(tasks)
#pragma omp atomic
      tasks++;
#pragma omp taskwait
    }
#pragma omp target teams distribute if (on_device) map(tasks)
    for (int i = 0; i < 3; i++) {
#pragma omp taskloop shared(tasks)
      for (int j = 0; j < 2; j++)
#pragma omp atomic
        tasks++;
    }
  }
  EXPECT(tasks, 18);
  return failures;
}
