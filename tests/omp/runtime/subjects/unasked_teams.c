/* A program whose device code calls no routine about its teams, so that it can only count them. */
#include <omp.h>

#include "subject.h"

enum { TEAMS = 301, TRIPS = 1000 };

SCENARIO(count_teams) {
  int teams = 0, trips = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(256) reduction(+ : teams)
  teams += !omp_is_initial_device();
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(256) \
    schedule(static, 1) reduction(+ : trips)
  for (int i = 0; i < TRIPS; i++)
    trips++;
  printf("%d teams, %d trips\n", teams, trips);
}

SCENARIO(copies) {
  int seen = 0, fresh = 0;
#pragma omp target teams distribute num_teams(TEAMS) dist_schedule(static, 1) firstprivate(seen) \
    reduction(+ : fresh)
  for (int i = 0; i < TRIPS; i++)
    fresh += !seen++ && !omp_is_initial_device();
  CHECK(fresh == TEAMS);
}

static void print_counts(void) {
  int threads = 0, asked = 0, teams = 0;
#pragma omp target parallel reduction(+ : threads)
  threads += !omp_is_initial_device();
#pragma omp target parallel num_threads(4) reduction(+ : asked)
  asked++;
#pragma omp target teams num_teams(2) reduction(+ : teams)
  teams++;
  printf("%d %d %d\n", threads, asked, teams);
}

SCENARIO(count_threads) {
  print_counts();
  omp_set_num_threads(5);
  print_counts();
#pragma omp parallel num_threads(2)
#pragma omp single
  print_counts();
}
