/* Lets GPU code use a structure constructor, as the combiner of a user-defined reduction often
 * does.
 *
 * flang first calls its runtime library to give the constructor's temporary its default values, and
 * a GPU does not have that library. This edit removes the call unless the type has allocatable
 * components. That is safe because the constructor then assigns every component. */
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
