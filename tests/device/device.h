/* Declares what the files of the device runtime's suites share. They all run with offloading
 * mandatory. */
#pragma once
#include "omp/suite.h"
#include "support/cases.h"

/* The build defines this as the list of a program's files, each of which has a run_NAME
 * function. */
#ifndef DEVICE_GROUPS
#define DEVICE_GROUPS(X) X(regions)
#endif
#define DECLARE_GROUP(name) int run_##name(void);
DEVICE_GROUPS(DECLARE_GROUP)

#pragma omp begin declare target
/* Does nothing, but the passes must assume that it starts a parallel region. So a kernel that calls
 * it stays in generic mode, and a variable whose address it gets stays where other threads can
 * reach it. */
extern void (*volatile opaque)(const void *address);

/* Is defined in a different file from its callers, so only the link can see both. */
void store_elsewhere(int *to, int value);
#pragma omp end declare target

enum { TEAMS = 2, CELLS = 300 };

/* What the threads of one team share. It starts as zeros. */
struct team_data {
  int failed_line, finishers, threads;
  int count, cells[CELLS];
  omp_lock_t lock;
};

#define REQUIRE(condition) ((condition) ? (void)0 : (void)(team->failed_line = __LINE__))

#define PRAGMA(text) _Pragma(#text)

/* Makes each thread of a parallel region call `body`, a device address, for regions of several
 * shapes in both an SPMD and a generic kernel. */
typedef void region_body(struct team_data *team);
void run_in_regions(region_body *body);

#define REGION_TEST(name)                                   \
  static region_body name##_body;                           \
  TEST(name) {                                              \
    region_body *body = NULL;                               \
    PRAGMA(omp target map(from : body)) body = name##_body; \
    run_in_regions(body);                                   \
  }                                                         \
  static void name##_body(struct team_data *team)
