/* Scenarios in which a program uses the CUDA driver or an interop object as well as target
 * regions. */
#include <omp.h>

#include "omp/api/cuda.h"
#include "subject.h"

static unsigned flags_of(const struct cuda *cuda, cu_device device) {
  unsigned flags = ~0u;
  int is_active = 0;
  CHECK(!cuda->cuDevicePrimaryCtxGetState(device, &flags, &is_active) && is_active);
  return flags;
}

SCENARIO(own_context) {
  struct cuda cuda = cuda_open();
  cu_context own, current;
  CHECK(!cuda.cuInit(0) && !cuda.cuDevicePrimaryCtxSetFlags(0, LT_CU_CTX_SCHED_BLOCKING_SYNC));
  CHECK(!cuda.cuDevicePrimaryCtxRetain(&own, 0) && !cuda.cuCtxSetCurrent(own));
  for (int device = 0; device < 2; device++) {
    omp_target_free(omp_target_alloc(1 << 20, device), device);
    const char *place = place_of_region(device);
    CHECK(!cuda.cuCtxGetCurrent(&current) && current == own);
    printf("%s, flags %u\n", place, flags_of(&cuda, device));
  }
}

/* libomp forwards omp_get_interop_int to a library that was loaded after libomp. */
SCENARIO(query_interop) {
  omp_interop_t object = omp_interop_none;
  int outcome = omp_irc_other;
#pragma omp interop init(targetsync : object) device(1)
  long number = omp_get_interop_int(object, omp_ipr_device_num, &outcome);
  printf("device %ld, outcome %d\n", number, outcome);
#pragma omp interop destroy(object)
}

static struct cuda driver;

static void use_both(void) {
  int count;
  puts(place_of_region(0));
  printf("driver %d\n", (int)driver.cuDeviceGetCount(&count));
}

/* The handler is older than the driver's own, which is older than Lighter's first use. */
SCENARIO(share_driver_at_exit) {
  CHECK(!atexit(use_both));
  driver = cuda_open();
  CHECK(!driver.cuInit(0));
  use_both();
}
