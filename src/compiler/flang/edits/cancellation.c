/* Removes `cancel` and `cancellation point` from device code, where flang crashes on them.
 *
 * Cancellation is off
 * unless OMP_CANCELLATION turns it on, and always on a GPU, so these do nothing. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir.h"

void lt_edit_cancellation(MlirOperation module) {
  if (!hlfir_is_for_device(module))
    return;
  struct hlfir_list points = hlfir_find(module, "omp.cancel omp.cancellation_point");
  HLFIR_EACH (point, points)
    mlirOperationDestroy(point);
  hlfir_list_free(&points);
}
