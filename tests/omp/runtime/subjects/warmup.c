/* Scenarios for LIGHTER_WARMUP. */
#include <omp.h>

#include "doubles/cuda/control.h"
#include "subject.h"

/* Calls no OpenMP routine until the CUDA simulator has a context. Then, if there is an argument,
 * runs a region. */
SCENARIO(await_context) {
  cuda_double driver;
  while (!dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD))
    usleep(1000);
  CHECK(cuda_double_open(&driver));
  while (!driver.count(CUDA_DOUBLE_CONTEXTS_CREATED, CUDA_DOUBLE_ALL_DEVICES))
    usleep(1000);
  if (*arguments)
    puts(place_of_region(omp_get_default_device()));
}
