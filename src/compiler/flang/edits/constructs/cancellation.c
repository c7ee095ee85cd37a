/* Removes `cancel` and `cancellation point` from device code, where flang crashes on them.
 *
 * They do nothing while cancellation is off, which it always is on a GPU, and is by default on the
 * CPU device. As a result, OMP_CANCELLATION=true has no effect on Fortran code on the CPU
 * device. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/operations.h"

void lt_edit_cancellation(MlirOperation module) {
  if (!hlfir_is_for_device(module))
    return;
  struct hlfir_list points = hlfir_find(module, "omp.cancel omp.cancellation_point");
  HLFIR_EACH (point, points)
    mlirOperationDestroy(point);
  hlfir_list_free(&points);
}
