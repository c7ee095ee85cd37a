/* Defines the cases of the test program, which main.c runs one at a time. A case prints what the
 * test should expect of it. */
#pragma once
#include <stdio.h>

enum { N = 1000 };

struct test_case {
  const char *name;
  void (*run)(double *data);
  struct test_case *next;
};

extern struct test_case *test_cases;

/* Defines a case. `data` points to N doubles in the middle of a larger array of zeros. */
#define CASE(name)                                            \
  static void name(double *data);                             \
  __attribute__((constructor)) static void add_##name(void) { \
    static struct test_case entry = {#name, name, NULL};      \
    entry.next = test_cases;                                  \
    test_cases = &entry;                                      \
  }                                                           \
  static void name(__attribute__((unused)) double *data)

/* Prints the next line's file and number, followed by `words`, for the test to match. */
#define NEXT_LINE(words) printf("line %s:%d %s\n", __FILE__, __LINE__ + 1, words)

#define REQUIRE(condition) ((condition) ? (void)0 : (void)printf("wrong: %s\n", #condition))
