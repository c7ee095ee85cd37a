/* Reads the plan, which lists a kit's tests. `make kit` writes it, and tests/kit/README.md
 * describes its lines. */
#pragma once
#include "base/error.h"

/* The folder of test programs, and the plan, relative to the kit's top folder. */
#define SELFTEST_FOLDER "libexec/lighter"
#define SELFTEST_PLAN SELFTEST_FOLDER "/plan.txt"

struct selftest_strings {
  const char **items;
  size_t count;
};

enum selftest_role {
  SELFTEST_TEST,     /* runs at the same time as the tests of other devices */
  SELFTEST_PROBE,    /* the same, but the device's later tests run only if it passes */
  SELFTEST_ALONE,    /* runs while nothing else does, and sees a second GPU if there is one */
  SELFTEST_BENCH,    /* runs alone, only with --bench, and measures Lighter */
  SELFTEST_BASELINE, /* the same, but measures the work without Lighter */
};

struct selftest_test {
  const char *name;
  enum selftest_role role;
  double seconds; /* its time limit on real hardware */
  struct selftest_strings platforms, command, settings;
  struct selftest_strings accepted_skips; /* the causes for which it or a case may skip */
  struct selftest_strings expected_text;  /* what its output must contain */
};

/* A `target` line of the plan: the most that Lighter's `measure` should cost on a platform, as a
 * multiple of a baseline. */
struct selftest_goal {
  const char *platform, *measure, *baseline;
  double limit;
};

struct selftest_plan {
  char *text; /* the file's contents, which all the strings point into */
  const char *architectures;
  const char *spare_library; /* a soname, or null; see selftest_machine */
  struct selftest_test *tests;
  size_t test_count;
  struct selftest_goal *goals;
  size_t goal_count;
};

/* The memory of *out is never freed, even after a failure. A syntax error names the line, and
 * leaves the file for the caller to name. */
lt_status selftest_plan_read(const char *path, struct selftest_plan *out);

bool selftest_strings_contain(const struct selftest_strings *strings, const char *string);

/* Returns false unless `text` is a number above zero and at most a million. */
bool selftest_parse_seconds(const char *text, double *out);

static inline bool selftest_is_benchmark(const struct selftest_test *test) {
  return test->role == SELFTEST_BENCH || test->role == SELFTEST_BASELINE;
}
