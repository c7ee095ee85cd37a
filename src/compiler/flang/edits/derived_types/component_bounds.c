/* Maps an array component whose lower bounds are not 1 at its real address.
 *
 * For `s%f`, declared as `f(0:3)`, flang takes the address from a temporary descriptor that it
 * makes to hold the bounds. It then mistakes that descriptor, which is on the stack, for the
 * component. This edit inserts a conversion that changes no value, but hides where the address came
 * from. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

void lt_edit_component_bounds(MlirOperation module) {
  struct hlfir_list maps = hlfir_find(module, "omp.map.info");
  HLFIR_EACH (map, maps) {
    MlirValue address = hlfir_operand(map, MAP_VARIABLE, 0);
    if (!hlfir_is(hlfir_definition(address), "fir.box_addr") ||
        !hlfir_is(hlfir_definition(mlirOperationGetOperand(hlfir_definition(address), 0)),
                  "hlfir.designate"))
      continue;
    hlfir_set_operand(map, MAP_VARIABLE, 0,
                      hlfir_build_value(hlfir_before(map), "fir.convert", mlirValueGetType(address),
                                        HLFIR_VALUES(address), NULL));
  }
  hlfir_list_free(&maps);
}
