/* Implements measure.h. The order of the rivals rotates with each round, so that none always runs
 * first. */
#include "measure.h"

#include <assert.h>
#include <stdlib.h>
#include <time.h>

enum { SAMPLES = 31, MOST_RIVALS = 8, SAMPLE_NS = 5000000, NAP_NS = 5000000, MOST_NAPS = 200 };

static double read_clock(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Waits until the process is idle, but for a second at most: OMP_WAIT_POLICY can make threads spin
 * for ever. */
static void wait_for_quiet(void) {
  for (int naps = 0; naps < MOST_NAPS; naps++) {
    double before = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    if (read_clock(CLOCK_PROCESS_CPUTIME_ID) - before < NAP_NS / 20.0)
      return;
  }
}

/* The warm-up also finds how many runs fill a sample. */
static double take_sample(const struct rival *rival) {
  wait_for_quiet();
  long runs = 0;
  for (double start = read_clock(CLOCK_MONOTONIC);
       read_clock(CLOCK_MONOTONIC) - start < SAMPLE_NS || runs < 2; runs++)
    rival->run(rival->argument);
  double start = read_clock(CLOCK_MONOTONIC);
  for (long i = 0; i < runs; i++)
    rival->run(rival->argument);
  return (read_clock(CLOCK_MONOTONIC) - start) / (double)runs;
}

static int compare(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

void measure(struct rival *rivals, size_t count) {
  assert(count <= MOST_RIVALS);
  double samples[MOST_RIVALS][SAMPLES];
  for (size_t round = 0; round < SAMPLES; round++)
    for (size_t turn = 0; turn < count; turn++) {
      size_t i = (round + turn) % count;
      samples[i][round] = take_sample(&rivals[i]);
    }
  for (size_t i = 0; i < count; i++) {
    qsort(samples[i], SAMPLES, sizeof(double), compare);
    rivals[i].low = samples[i][SAMPLES / 4];
    rivals[i].median = samples[i][SAMPLES / 2];
    rivals[i].high = samples[i][SAMPLES - 1 - SAMPLES / 4];
  }
}
