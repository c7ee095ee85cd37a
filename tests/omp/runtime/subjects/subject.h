/* A subject is a program that the tests run and whose output they check. Its first argument names a
 * scenario, which receives the other arguments and prints what it observes. */
#pragma once
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Defines a scenario, which main finds by name. */
#define SCENARIO(name) void scenario_##name(__attribute__((unused)) char **arguments)

/* Exit statuses. The runtime uses 1, for a fatal error. */
enum { SUBJECT_FAILED = 2, SUBJECT_CANNOT_RUN = 77 };

#define CHECK(condition)                                                       \
  do {                                                                         \
    if (!(condition)) {                                                        \
      fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition); \
      _exit(SUBJECT_FAILED);                                                   \
    }                                                                          \
  } while (0)

static inline int number_in(const char *text) { return (int)strtol(text, NULL, 10); }

static inline bool is_word(const char *text, const char *word) {
  return text && !strcmp(text, word);
}

/* Runs a region on the device, and returns where it ran: "device" or "host". */
const char *place_of_region(int device);
