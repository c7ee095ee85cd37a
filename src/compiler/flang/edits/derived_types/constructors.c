/* Lets GPU code use a structure constructor, as the combiner of a user's reduction often does.
 *
 * flang first has its library give the temporary its default values, and a GPU has no such library.
 * The constructor then assigns every component, so the call is needed only for allocatable ones. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/operations.h"

static bool is_needless(MlirOperation call) {
  if (!hlfir_attribute_is(call, "callee", "@_FortranAInitialize"))
    return false;
  MlirOperation source = hlfir_definition(mlirOperationGetOperand(call, 0));
  while (hlfir_is(source, "fir.convert fir.embox"))
    source = hlfir_definition(mlirOperationGetOperand(source, 0));
  return hlfir_is(source, "hlfir.declare") &&
         hlfir_attribute_is(source, "uniq_name", "\"ctor.temp\"") &&
         !hlfir_has_indirect_parts(
             hlfir_type_inside(mlirValueGetType(mlirOperationGetOperand(source, 0))));
}

void lt_edit_constructors(MlirOperation module) {
  if (!hlfir_is_for(module, "nvptx") && !hlfir_is_for(module, "amdgcn"))
    return;
  struct hlfir_list calls = hlfir_find(module, "fir.call");
  HLFIR_EACH (call, calls)
    if (is_needless(call))
      mlirOperationDestroy(call);
  hlfir_list_free(&calls);
}
