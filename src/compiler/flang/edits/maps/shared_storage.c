/* Keeps the variables of a common block or an `equivalence` apart in a `target` region.
 *
 * flang turns a region into a kernel by replacing each mapped address with a parameter. These
 * addresses are constants that contain each other, or are equal, so the replacement of one changes
 * the others. Here each is passed through a local variable, which makes it a value of its own. A
 * `declare target` block has to be recognised by flang, and is left alone. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

enum { DECLARED_STORAGE = 4 };

static bool shares_storage(MlirOperation module, MlirValue variable) {
  MlirOperation declaration = hlfir_definition(variable);
  if (!hlfir_is(declaration, "hlfir.declare") || !hlfir_count(declaration, DECLARED_STORAGE))
    return false;
  MlirOperation storage = hlfir_definition(hlfir_operand(declaration, DECLARED_STORAGE, 0));
  return !hlfir_is(storage, "fir.address_of") ||
         !hlfir_is_declare_target(hlfir_symbol(module, hlfir_string(storage, "symbol")));
}

void lt_edit_shared_storage(MlirOperation module) {
  struct hlfir_list targets = hlfir_find(module, "omp.target");
  HLFIR_EACH (target, targets)
    for (int i = 0; i < hlfir_count(target, TARGET_MAPS); i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(target, TARGET_MAPS, i));
      if (shares_storage(module, hlfir_operand(map, MAP_VARIABLE, 0)))
        hlfir_hide_address(map, MAP_VARIABLE, 0);
    }
  hlfir_list_free(&targets);
}
