/* Timing and reporting for the programs that the harness runs. Each program prints lines of the
 * form "NAME VALUE UNIT". */
#pragma once
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BATCHES = 7 };

static inline double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

/* Returns `full`, or in a trial run a count or size that is small enough for a simulated GPU. */
static inline long scaled(long full) { return getenv("BENCH_TRIAL") ? 1 + full / 2000 : full; }

static inline int ascending(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

static inline double median(double *values, size_t count) {
  qsort(values, count, sizeof *values, ascending);
  return values[count / 2];
}

/* Returns how often MEASURE runs its step in all. */
static inline long steps(long repeats) { return scaled(repeats) * (BATCHES + 1); }

/* Sets `seconds` to the median time of one `step`, after one uncounted batch. */
#define MEASURE(seconds, repeats, step)                 \
  do {                                                  \
    double batch_[BATCHES + 1];                         \
    long repeats_ = scaled(repeats);                    \
    for (int b_ = 0; b_ <= BATCHES; b_++) {             \
      double start_ = now();                            \
      for (long r_ = 0; r_ < repeats_; r_++) {          \
        step;                                           \
      }                                                 \
      batch_[b_] = (now() - start_) / (double)repeats_; \
    }                                                   \
    (seconds) = median(batch_ + 1, BATCHES);            \
  } while (0)

static inline void report(const char *name, double value, const char *unit) {
  printf("%-24s %12.6g %s\n", name, value, unit);
  fflush(stdout);
}

/* Reports the measure NAME_VARIANT. */
static inline void report_for(const char *name, const char *variant, double value,
                              const char *unit) {
  char full[64];
  snprintf(full, sizeof full, "%s_%s", name, variant);
  report(full, value, unit);
}

static inline void require(bool holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "wrong: %s\n", what);
    exit(1);
  }
}

static inline void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  require(memory, "the host is out of memory");
  return memory;
}

/* Fills with small whole numbers, so that sums of their products are exact in any order. */
static inline void fill_with_noise(double *cells, long count, unsigned seed) {
  for (long i = 0; i < count; i++)
    cells[i] = ((unsigned)i + seed) * 2654435761U >> 28;
}

/* Returns the length of an array of doubles, given its size in MiB from the command line. */
static inline long array_length(const char *mebibytes) {
  long size = strtol(mebibytes, NULL, 10);
  require(size > 0, "expected a size in MiB");
  return scaled(size << 17);
}
