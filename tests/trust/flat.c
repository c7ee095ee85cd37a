/* Implements flat.h, by comparing the counts from intercept.h before and after the cycles. */
#include "trust/flat.h"

#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/test.h"
#include "trust/intercept.h"

/* The slack allows for Lighter's caches and glibc's. A leak in each cycle exceeds it. */
enum { SLACK_BYTES_PER_CYCLE = 8, SLACK_BYTES = 8192, SLACK_OBJECTS = 100 };

static size_t count_mappings(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  if (!maps)
    abort();
  size_t lines = 0;
  for (int c; (c = getc(maps)) != EOF;)
    lines += c == '\n';
  fclose(maps);
  return lines;
}

void check_flat(struct cycles cycles) {
  bool wants_all = getenv("TEST_ALL_CYCLES");
  if (wants_all)
    alarm(0); /* cancels the time limit that a suite may have set */
  int count = (cycles.is_slow || IS_SANITIZED) && !wants_all ? 500 : 10000;
  int64_t bytes = SLACK_BYTES + SLACK_BYTES_PER_CYCLE * count;
  const int64_t slack[RESOURCE_KINDS] = {[HELD_HEAP] = bytes,
                                         [HELD_ERRORS] = bytes,
                                         [HELD_DRIVER] = SLACK_OBJECTS,
                                         [HELD_THREADS] = 1};
  for (int i = 0; i < cycles.warm_up; i++)
    cycles.run(i);
  struct resource_counts before = intercept_count_resources(1);
  size_t heap = mallinfo2().uordblks, mappings = count_mappings();
  for (int i = 0; i < count; i++)
    cycles.run(cycles.warm_up + i);
  struct resource_counts after = intercept_count_resources(1);
  for (int kind = 0; kind < RESOURCE_KINDS; kind++)
    if (after.of[kind] > before.of[kind] + slack[kind])
      fail_msg("%" PRId64 " %s have become %" PRId64, before.of[kind], resource_names[kind],
               after.of[kind]);
  if (!cycles.has_driver && !IS_SANITIZED) {
    assert_in_range(mallinfo2().uordblks, 0, heap + (size_t)bytes);
    assert_in_range(count_mappings(), 0, mappings + SLACK_OBJECTS);
  }
}
