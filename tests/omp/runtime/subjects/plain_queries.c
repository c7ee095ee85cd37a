/* A program whose device code only asks where it is. A region of it may run in the host's task. */
#include <omp.h>

#include "subject.h"

static void print_answers(void) {
  int level = -1, threads = 0, alone = 0, wrong = 0;
#pragma omp target map(level, threads, wrong)
  {
    level = omp_get_level() + omp_in_parallel() + omp_is_initial_device();
    threads = omp_get_max_threads();
#pragma omp parallel num_threads(2) reduction(+ : wrong)
    wrong += omp_get_level() != 1 || omp_get_team_size(1) != 2 || omp_get_num_teams() != 1;
  }
#pragma omp target teams num_teams(1) map(alone)
  alone = omp_get_num_threads() + omp_get_level();
  printf("%d %d %d %d\n", level, threads, alone, wrong);
}

SCENARIO(ask) {
  print_answers();
  omp_set_num_threads(5);
  print_answers();
#pragma omp parallel num_threads(2)
#pragma omp single
  print_answers();
}
