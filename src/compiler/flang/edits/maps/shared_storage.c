/* Keeps the variables of a common block or an `equivalence` distinct in a `target` region.
 *
 * flang turns a region into a kernel by replacing each mapped address with a parameter. The
 * addresses of these variables are constant expressions that are equal or contain each other, so
 * replacing one changes the others. This edit passes each address through a local variable, which
 * makes it a distinct value. A `declare target` common block is left alone, because flang must
 * recognise it. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

enum { DECLARED_STORAGE = 4 };

static bool shares_storage(MlirOperation module, MlirValue variable) {
  MlirOperation declaration = hlfir_definition(variable);
  if (!hlfir_is(declaration, "hlfir.declare") ||
      !hlfir_operand_count(declaration, DECLARED_STORAGE))
    return false;
  MlirOperation storage = hlfir_definition(hlfir_operand(declaration, DECLARED_STORAGE, 0));
  return !hlfir_is(storage, "fir.address_of") ||
         !hlfir_is_declare_target(hlfir_symbol(module, hlfir_string_attribute(storage, "symbol")));
}

void lt_edit_shared_storage(MlirOperation module) {
  struct hlfir_list targets = hlfir_find(module, "omp.target");
  HLFIR_EACH (target, targets)
    for (int i = 0; i < hlfir_operand_count(target, TARGET_MAPS); i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(target, TARGET_MAPS, i));
      if (shares_storage(module, hlfir_operand(map, MAP_VARIABLE, 0)))
        hlfir_hide_address(map, MAP_VARIABLE, 0);
    }
  hlfir_list_free(&targets);
}
