/* Removes an `associate` name that stands for the whole of one of a kernel's variables.
 *
 * With -g, flang describes both names as the same argument of the kernel, which is invalid IR. This
 * edit makes the code use the variable itself. The only loss is that a debugger does not know the
 * associate name. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

static bool has_same_results(MlirOperation one, MlirOperation other) {
  for (intptr_t i = 0; i < 2; i++)
    if (!mlirTypeEqual(mlirValueGetType(mlirOperationGetResult(one, i)),
                       mlirValueGetType(mlirOperationGetResult(other, i))))
      return false;
  return true;
}

static void edit(MlirOperation name) {
  MlirValue variable = mlirOperationGetOperand(name, 0);
  MlirOperation original = hlfir_definition(variable), target = hlfir_enclosing(name, "omp.target");
  if (!target.ptr || !hlfir_is(original, "hlfir.declare") || !has_same_results(name, original) ||
      hlfir_kernel_argument_index(target, TARGET_MAPS, hlfir_strip_declares(variable)) < 0)
    return;
  for (intptr_t i = 0; i < 2; i++)
    mlirValueReplaceAllUsesOfWith(mlirOperationGetResult(name, i),
                                  mlirOperationGetResult(original, i));
  mlirOperationDestroy(name);
}

void lt_edit_associate_names(MlirOperation module) {
  struct hlfir_list declarations = hlfir_find(module, "hlfir.declare");
  HLFIR_EACH (declaration, declarations)
    edit(declaration);
  hlfir_list_free(&declarations);
}
