/* Scenarios that show whether a region works on the host's memory or a device's. */
#include <omp.h>

#include "subject.h"

/* Allocates, copies and offloads as a portable program would. This must work whether the default
 * device or the host runs the region. */
SCENARIO(round_trip) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  int values[2] = {20, 0}, *buffer = omp_target_alloc(sizeof values, device);
  CHECK(buffer && omp_target_memset(buffer, 0, sizeof values, device) == buffer);
  CHECK(!omp_target_memcpy(buffer, values, sizeof *values, 0, 0, device, host));
#pragma omp target is_device_ptr(buffer)
  {
    buffer[0] += 1;
    buffer[1] += omp_is_initial_device();
  }
  CHECK(!omp_target_memcpy(values, buffer, sizeof values, 0, 0, host, device));
  omp_target_free(buffer, device);
  printf("%d on the %s\n", values[0], values[1] ? "host" : "device");
}

SCENARIO(map_and_copy) {
  static int samples[25];
#pragma omp target data map(to : samples)
  {
#pragma omp target map(samples)
    samples[0] = 1;
#pragma omp target update from(samples)
  }
  printf("%d\n", samples[0]);
}
