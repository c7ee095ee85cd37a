/* The CPU device's own internal control variables. A region runs on the thread that met it, so
 * libomp would give it the values that the program has set for the host. Any thread may call. */
#pragma once
#include "core/device/device.h"

/* The values that every region begins with. They come from the environment. */
struct omp_initial_icvs {
  int league_threads; /* how many all the running teams of a construct may have together */
  int threads, thread_limit, max_active_levels;
  bool is_dynamic;
  bool checks_constructs; /* libomp may be checking that they nest properly */
  unsigned schedule;      /* an omp_sched_t */
  int chunk;
};

const struct omp_initial_icvs *lt_omp_initial_icvs(void);

/* Whether this thread is in no parallel region and would start one as the device does at first, so
 * that libomp's answers about threads and levels are right for a region. */
bool lt_omp_icvs_are_initial(void);

/* libomp's thread limit for this thread's task, or INT_MAX if there is none. */
int lt_omp_icv_thread_limit(void);

/* The variables that belong to a whole device, which code on that device may set. 0 if unset. */
struct omp_device_icvs {
  atomic_int teams, teams_thread_limit;
};

/* Here and below, a null device means the first. */
struct omp_device_icvs *lt_omp_device_icvs(const struct lt_device *device);

/* These return what code on the device has set, or else the environment's value, or else 0. */
int lt_omp_icv_teams(const struct lt_device *device);
int lt_omp_icv_teams_thread_limit(const struct lt_device *device);
