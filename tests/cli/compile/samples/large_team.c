/* Unoptimised, the functions here would need more registers than a thread in a team of 1024 has. */
#include <omp.h>
#include <stdio.h>

enum { THREADS = 1024, COUNT = 2 * THREADS };

int main(void) {
  double sum = 0;
  int team = 0;
#pragma omp target teams distribute parallel for thread_limit(THREADS) num_threads(THREADS) \
    reduction(+ : sum) reduction(max : team)
  for (int i = 0; i < COUNT; i++) {
    sum += i;
    team = omp_get_num_threads();
  }
  printf("%.0f from teams of %d\n", sum, team);
}
