/* Declares what the files of the mapping suite share. The suite runs with mandatory offloading, so
 * once set_up has checked the device, no region can fall back to the host. */
#pragma once
#include "omp/suite.h"
#include "support/cases.h"

/* `costs` runs first, because the runtime stops merging small maps for a while after threads have
 * contended. */
#define MAPPING_GROUPS(X) \
  X(costs)                \
  X(constructs)           \
  X(structs)              \
  X(mappers)              \
  X(pointers)             \
  X(sections)             \
  X(strides)              \
  X(globals)              \
  X(classes)              \
  X(threads)              \
  X(launches)

#define DECLARE_GROUP(name) int run_##name(void);
MAPPING_GROUPS(DECLARE_GROUP)

int set_up(void **state);

static inline bool is_present(const void *host) {
  return omp_target_is_present(host, omp_get_default_device());
}

static inline void *on_device(const void *host) {
  return omp_get_mapped_ptr(host, omp_get_default_device());
}

/* Reads the device's copy without a construct, so that no reference count changes. */
static inline int device_int(const int *host) {
  int value = 0;
  assert_non_null(on_device(host));
  assert_int_equal(omp_target_memcpy(&value, on_device(host), sizeof value, 0, 0,
                                     omp_get_initial_device(), omp_get_default_device()),
                   0);
  return value;
}

static inline void count_from(int first, int *values, int count) {
  for (int i = 0; i < count; i++)
    values[i] = first + i;
}

static inline void assert_counts_from(int first, const int *values, int count) {
  for (int i = 0; i < count; i++)
    assert_int_equal(values[i], first + i);
}
