/* Runs two kernels at once, in which a thread waits for a long time to enter a critical region. */
#include <omp.h>
#include <stdio.h>

static double take_turns(int steps) {
  double sum = 0;
#pragma omp target parallel num_threads(2) map(sum)
#pragma omp critical
  {
    double slow = 0;
    for (int i = 0; i < steps; i++)
      slow = slow * 0.5 + 1;
    sum += omp_is_initial_device() ? 0 : slow;
  }
  return sum;
}

int main(void) {
  double total = take_turns(0); /* so that start-up delays neither thread */
#pragma omp parallel num_threads(2) reduction(+ : total)
  {
#pragma omp barrier
    total += take_turns(500000);
  }
  printf("%.0f\n", total);
}
