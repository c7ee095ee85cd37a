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

  fresh = 0;
#pragma omp target map(fresh)
#pragma omp teams distribute num_teams(TEAMS) dist_schedule(static) firstprivate(seen) \
    reduction(+ : fresh)
  for (int i = 0; i < TRIPS; i++)
    fresh += !seen++ && !omp_is_initial_device();
  CHECK(fresh == TEAMS);
}

#pragma omp declare target
static void add_up(int *total, int count) {
#pragma omp for reduction(+ : total[ : 1])
  for (int i = 0; i < count; i++)
    ++*total;
}

static int count_trips(void) {
  int trips = 0;
#pragma omp parallel reduction(+ : trips)
#pragma omp master
  trips += TRIPS - 1;
  add_up(&trips, 1);
  return trips;
}
#pragma omp end declare target

/* The loop's bound and each iteration have reductions of their own, which the teams' must not be
 * mixed with. */
SCENARIO(reductions) {
  static int rows[TRIPS];
  int all = 0, most = 0;
#pragma omp target teams distribute num_teams(TEAMS) reduction(+ : all) reduction(max : most) \
    map(rows)
  for (int i = 0; i < count_trips(); i++) {
    int row = 0;
#pragma omp parallel for num_threads(5) reduction(+ : row)
    for (int j = 0; j < i; j++)
      row++;
    add_up(&row, 2);
    rows[i] = row;
    all += !omp_is_initial_device();
    most = row > most ? row : most;
  }
  for (int i = 0; i < TRIPS; i++)
    CHECK(rows[i] == i + 2);
  int threads = 0;
#pragma omp parallel reduction(+ : threads)
  threads++;
  printf("%d %d %d\n", all, most, threads);
}

/* The stack has room for one team's copy, but not for two. */
SCENARIO(large_copies) {
  enum { BINS = 1200000 };
  static int bins[BINS];
#pragma omp target teams distribute num_teams(16) reduction(+ : bins)
  for (int i = 0; i < TRIPS; i++)
    bins[7] += !omp_is_initial_device();
  CHECK(bins[7] == TRIPS);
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
