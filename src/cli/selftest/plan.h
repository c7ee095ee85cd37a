/* The list of a kit's tests. `make kit` writes it, and docs/testing.md describes its lines. */
#pragma once
#include "base/error.h"

/* Under the kit's top folder: its test programs, and the plan among them. */
#define SELFTEST_FOLDER "libexec/lighter"
#define SELFTEST_PLAN SELFTEST_FOLDER "/plan.txt"

struct selftest_words {
  const char **all;
  size_t count;
};

enum selftest_role {
  SELFTEST_TEST,     /* runs beside the tests of other devices */
  SELFTEST_PROBE,    /* the same, but the device's later tests run only if it passes */
  SELFTEST_ALONE,    /* runs while nothing else does, and sees a second GPU if there is one */
  SELFTEST_BENCH,    /* runs alone, only with --bench, and prints Lighter's figures */
  SELFTEST_BASELINE, /* the same, for the figures without Lighter */
};

struct selftest_test {
  const char *name;
  enum selftest_role role;
  double seconds; /* its time limit on real hardware */
  struct selftest_words platforms, command, settings;
  struct selftest_words accepted_skips; /* the causes for which it or a case may skip */
  struct selftest_words expected_text;  /* what its output must contain */
};

/* The most that Lighter's `measure` should cost on a platform, as a multiple of a baseline. */
struct selftest_target {
  const char *platform, *measure, *baseline;
  double limit;
};

struct selftest_plan {
  char *text; /* which all the strings point into */
  const char *architectures;
  const char *spare_library; /* a soname, or null; see selftest_machine */
  struct selftest_test *tests;
  size_t test_count;
  struct selftest_target *targets;
  size_t target_count;
};

/* The plan lasts as long as the process. An error names the line, and not the file. */
lt_status selftest_plan_read(const char *path, struct selftest_plan *out);

bool selftest_words_have(const struct selftest_words *words, const char *word);

/* A time above zero, or false. */
bool selftest_parse_seconds(const char *text, double *out);

static inline bool selftest_is_benchmark(const struct selftest_test *test) {
  return test->role == SELFTEST_BENCH || test->role == SELFTEST_BASELINE;
}
