/* Keeps flang from asking the host for the trip count of a loop whose bounds only the kernel has.
 *
 * If a `distribute` is the only construct in its `teams`, flang's back end expects the bounds to be
 * computed before the region. Its front end computes them there only if the loop has no other
 * statement beside it. With such a statement, even a BLOCK, flang crashes. This edit adds a second
 * construct, a `flush`, which makes both ends agree and changes no result. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

void lt_edit_trip_counts(MlirOperation module) {
  if (hlfir_is_for_device(module))
    return;
  struct hlfir_list loops = hlfir_find(module, "omp.loop_nest");
  HLFIR_EACH (loop, loops) {
    MlirOperation outermost = loop, parent;
    bool is_distributed = false;
    while (hlfir_is(parent = mlirOperationGetParentOperation(outermost),
                    "omp.simd omp.wsloop omp.distribute omp.parallel")) {
      is_distributed |= hlfir_is(parent, "omp.distribute");
      outermost = parent;
    }
    MlirOperation target = hlfir_enclosing(loop, "omp.target");
    if (is_distributed && target.ptr && hlfir_is(parent, "omp.teams") &&
        hlfir_kernel_argument_index(target, TARGET_HOST_VALUES, mlirOperationGetOperand(loop, 0)) <
            0)
      hlfir_build(hlfir_before(outermost), "omp.flush", HLFIR_NO_TYPE, HLFIR_NO_VALUES, NULL);
  }
  hlfir_list_free(&loops);
}
