/* Defines the C kernels and routines that share an image with those of mixed.f90. */
#include <omp.h>

/* clang starts these teams through libomp, so libomp has to be the one that numbers them. */
int sum_of_team_numbers(void) {
  int sum = 0;
#pragma omp target teams num_teams(2) reduction(+ : sum)
  sum += 10 * omp_get_num_teams() + omp_get_team_num() + 1000 * omp_is_initial_device();
  return sum;
}

#pragma omp begin declare target
/* libomp schedules this loop, so it must also be libomp that orders the iterations. */
int digits_in_order(void) {
  int digits = 0;
#pragma omp parallel for ordered schedule(static, 1) num_threads(3)
  for (int i = 1; i <= 9; i++)
#pragma omp ordered
    digits = 10 * digits + i;
  return digits;
}
#pragma omp end declare target
