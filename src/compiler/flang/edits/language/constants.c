/* Declares named constants inside the `target` regions that use them.
 *
 * For an array or a string that is a `parameter`, flang maps nothing and leaves the region using
 * the enclosing procedure's declaration, which fails its own verifier. This edit copies the
 * declaration into the region, together with the constants and the global's address that it depends
 * on. That is safe because those operations have no side effects, and the global is in each
 * device's code too. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/build.h"

static bool is_constant(MlirOperation module, MlirValue value) {
  MlirOperation definition = hlfir_definition(value);
  if (hlfir_is(definition, "fir.address_of"))
    return hlfir_has_attribute(hlfir_symbol(module, hlfir_string_attribute(definition, "symbol")),
                               "constant");
  if (!hlfir_is(definition, "hlfir.declare arith.constant fir.shape fir.shape_shift fir.convert"))
    return false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(definition); i++)
    if (!is_constant(module, mlirOperationGetOperand(definition, i)))
      return false;
  return true;
}

static void copy_inside(MlirOperation target, MlirValue value) {
  MlirOperation original = hlfir_definition(value);
  MlirOperation copy = hlfir_build_copy(hlfir_at_start(target), original);
  for (intptr_t i = 0; i < mlirOperationGetNumResults(copy); i++)
    hlfir_replace_inside(target, mlirOperationGetResult(original, i),
                         mlirOperationGetResult(copy, i));
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(copy); i++)
    if (!hlfir_is_inside(mlirOperationGetOperand(copy, i), target))
      copy_inside(target, mlirOperationGetOperand(copy, i));
}

void lt_edit_constants(MlirOperation module) {
  struct hlfir_list targets = hlfir_find(module, "omp.target");
  HLFIR_EACH (target, targets) {
    struct hlfir_list users = hlfir_find(target, NULL);
    HLFIR_EACH (user, users)
      for (intptr_t i = 0; i < mlirOperationGetNumOperands(user); i++) {
        MlirValue value = mlirOperationGetOperand(user, i);
        if (!hlfir_is_inside(value, target) && is_constant(module, value))
          copy_inside(target, value);
      }
    hlfir_list_free(&users);
  }
  hlfir_list_free(&targets);
}
