/* Stops flang asking the host for the trip count of a loop whose bounds only the kernel has.
 *
 * If a `distribute` is the only construct in its `teams`, flang's back end takes the bounds from
 * before the region. Its front end puts them there only if no other statement is beside the loop,
 * so with one, even a BLOCK, it crashes. A second construct makes both agree, and a `flush` changes
 * no result. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

void lt_edit_trip_counts(MlirOperation module) {
  if (hlfir_is_for_device(module))
    return;
  struct hlfir_list loops = hlfir_find(module, "omp.loop_nest");
  HLFIR_EACH (loop, loops) {
    MlirOperation outermost = loop, holder;
    bool is_distributed = false;
    while (hlfir_is(holder = mlirOperationGetParentOperation(outermost),
                    "omp.simd omp.wsloop omp.distribute omp.parallel")) {
      is_distributed |= hlfir_is(holder, "omp.distribute");
      outermost = holder;
    }
    MlirOperation target = hlfir_enclosing(loop, "omp.target");
    if (is_distributed && target.ptr && hlfir_is(holder, "omp.teams") &&
        hlfir_kernel_argument_index(target, TARGET_HOST_VALUES, mlirOperationGetOperand(loop, 0)) <
            0)
      hlfir_build(hlfir_before(outermost), "omp.flush", HLFIR_NO_TYPE, HLFIR_NO_VALUES, NULL);
  }
  hlfir_list_free(&loops);
}
