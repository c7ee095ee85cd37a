/* A scenario for a program that requires unified shared memory. */
#include <dlfcn.h>
#include <omp.h>

#include "subject.h"

#pragma omp requires unified_shared_memory

/* The region writes through a pointer that is not mapped. */
SCENARIO(share) {
  int (*is_accessible)(const void *, size_t, int) = /* LLVM 19's library lacks it */
      (int (*)(const void *, size_t, int))dlsym(RTLD_DEFAULT, "omp_target_is_accessible");
  int *answer = calloc(1, sizeof *answer);
  CHECK(answer);
#pragma omp target
  *answer = omp_is_initial_device() ? 1 : 2;
  printf("%d devices, %s, %s\n", omp_get_num_devices(), *answer == 2 ? "device" : "host",
         is_accessible(answer, sizeof *answer, 0) ? "accessible" : "out of reach");
  free(answer);
}
