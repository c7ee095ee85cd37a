/* Makes a GPU kernel abort where it would assign a derived type that has allocatable components.
 *
 * flang leaves the assignment of any array of a derived type to its runtime library. The GPU's
 * version of that function only copies bytes, and cannot tell when a deep copy is needed. This edit
 * inserts a call that aborts with a message before each assignment that needs one. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/build.h"
#include "compiler/flang/hlfir/source.h"

void lt_edit_deep_copies(MlirOperation module) {
  if (!hlfir_is_for_gpu(module))
    return;
  struct hlfir_list assignments = hlfir_find(module, "hlfir.assign");
  HLFIR_EACH (assignment, assignments) {
    MlirType type = hlfir_element_type(mlirValueGetType(mlirOperationGetOperand(assignment, 1)));
    if (hlfir_kind_of(type) != HLFIR_DERIVED || !hlfir_has_indirect_parts(type))
      continue;
    struct hlfir_place place = hlfir_before(assignment);
    hlfir_build_call(
        place, "__lighter_stop_deep_copy", HLFIR_NO_TYPE,
        HLFIR_VALUES(hlfir_build_integer(place, "i32", hlfir_line_of(assignment).number)));
  }
  hlfir_list_free(&assignments);
}
