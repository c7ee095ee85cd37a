/* A region inside a final task. It is a program of its own, because importing omp_in_final changes
 * how all of an image's kernels are run. */
#include <omp.h>

#include "subject.h"

SCENARIO(final_task) {
  int is_final = 1;
#pragma omp parallel num_threads(1)
#pragma omp task final(true)
#pragma omp target map(is_final)
  is_final = omp_in_final() + omp_is_initial_device();
  CHECK(!is_final);
}
