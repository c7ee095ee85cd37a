/* A shared library whose variables and functions the program's device code uses. With CIRCLE, its
 * own device code needs a variable of the program's. */
#include "provider.h"

#include <omp.h>

#pragma omp begin declare target
int total = 1;
int table[4] = {2, 3, 5, 7};

int add_to_total(int amount) {
#ifdef CIRCLE
  amount += in_program;
#endif
  return total += amount;
}

int runs_on_host(void) { return omp_is_initial_device(); }

void sum_in_teams(int *sum) {
#pragma omp parallel num_threads(2) reduction(+ : sum[0])
  *sum += omp_get_level();
}
#pragma omp end declare target

int total_in_own_region(void) {
  int result = 0;
#pragma omp target map(from : result)
  result = total;
  return result;
}
