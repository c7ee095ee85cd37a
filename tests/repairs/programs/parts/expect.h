/* Counts and prints wrong answers. A program returns `failures`. */
#pragma once
#include <stdio.h>

static int failures;

#define EXPECT(got, want) expect(__LINE__, #got, (double)(got), (double)(want))

static inline void expect(int line, const char *what, double got, double want) {
  if (got == want)
    return;
  printf("line %d: %s is %.17g, not %.17g\n", line, what, got, want);
  failures = 1;
}
