// A team's arrays hold what its threads wrote, whatever their size, and each level of a recursion
// has its own.
#include <omp.h>
#include <stdint.h>
#include <stdio.h>

enum { TEAMS = 5, TOUCHED = 70 };

static int failures;

static void expect(const char *what, const long *got, long want) {
  for (int team = 0; team < TEAMS; team++)
    if (got[team] != want + team) {
      printf("%s: team %d has %ld, not %ld\n", what, team, got[team], want + team);
      failures++;
    }
}

#pragma omp begin declare target
/* Writes a few cells, the first and last among them, from many threads. */
static void scatter(int *cells, int count, int value) {
#pragma omp parallel for
  for (int i = 0; i < TOUCHED; i++)
    cells[(long)i * (count - 1) / (TOUCHED - 1)] = value;
}

static long gather(const int *cells, int count) {
  long sum = 0;
  for (int i = 0; i < TOUCHED; i++)
    sum += cells[(long)i * (count - 1) / (TOUCHED - 1)];
  return sum;
}

static long small_levels(int depth) {
  int cells[TOUCHED];
  scatter(cells, TOUCHED, depth);
  long below = depth ? small_levels(depth - 1) : 0;
  return below + gather(cells, TOUCHED);
}

static long large_levels(int depth) {
  int cells[5000];
  scatter(cells, 5000, depth);
  long below = depth ? large_levels(depth - 1) : 0;
  return below + gather(cells, 5000);
}

/* No other thread needs this array, but a GPU's stack has no room for it. */
static long private_levels(int depth) {
  volatile int cells[3000];
  cells[depth] = cells[2999] = depth;
  long below = depth ? private_levels(depth - 1) : 0;
  return below + cells[depth] + cells[2999];
}
#pragma omp end declare target

#define EACH_TEAM                                                                                 \
  _Pragma("omp target teams distribute num_teams(TEAMS) thread_limit(128) map(from : got)") for ( \
      int team = 0; team < TEAMS; team++)

int main(int count, char **words) {
  (void)words;
  int depth = 3 + count;
  long got[TEAMS];
  EACH_TEAM { /* each fits in shared memory, but not both */
    int first[9000], second[9000];
    struct {
      _Alignas(64) int cells[TOUCHED];
    } aligned;
    scatter(first, 9000, 1);
    scatter(second, 9000, 2);
    scatter(aligned.cells, TOUCHED, 3);
    volatile uintptr_t address = (uintptr_t)&aligned;
    got[team] = gather(first, 9000) + gather(second, 9000) + gather(aligned.cells, TOUCHED) + team +
                (long)(address % 64) + omp_is_initial_device();
  }
  expect("three arrays", got, 6L * TOUCHED);

  EACH_TEAM { /* more than a GPU lets a thread have on its stack */
    volatile int cells[200000];
    cells[depth] = team;
    cells[199999] = 7;
    got[team] = cells[depth] + cells[199999];
  }
  expect("no region", got, 7);

  EACH_TEAM got[team] = small_levels(depth) + large_levels(depth) + private_levels(depth) + team;
  expect("recursion", got, 2L * 10 * TOUCHED + 20);

  EACH_TEAM {
    long sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 3; i++)
      sum += small_levels(depth) + large_levels(i);
    got[team] = sum + team;
  }
  expect("recursion in a region", got, (3L * 10 + 4) * TOUCHED);
  return failures != 0;
}
