/* Lets a procedure take or return a complex value on NVIDIA, for which flang has no calling
 * convention.
 *
 * This edit passes each such value as a pair of reals. It changes only procedures with flang's
 * mangled names, which is safe because every file that calls one gets the same edit. */
#include <stdlib.h>
#include <string.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/build.h"

static MlirType passed_as(MlirType type) {
  if (!mlirTypeIsAComplex(type))
    return type;
  MlirType part = mlirComplexTypeGetElementType(type);
  return mlirTupleTypeGet(mlirTypeGetContext(type), 2, (MlirType[]){part, part});
}

static bool is_mangled_name(MlirStringRef name) {
  return name.length > 2 && !strncmp(name.data, "_Q", 2);
}

/* Returns the value's bytes as another type. `*store` receives the one new operation that uses
 * `value`. */
static MlirValue reinterpret(struct hlfir_place place, MlirValue value, MlirType type,
                             MlirOperation *store) {
  MlirValue slot = hlfir_build_local(place, type);
  MlirValue address = hlfir_build_convert(place, hlfir_reference_to(mlirValueGetType(value)), slot);
  *store = hlfir_build(place, "fir.store", HLFIR_NO_TYPE, HLFIR_VALUES(value, address), NULL);
  return hlfir_build_load(place, slot);
}

/* Makes a complex parameter, or a call's complex result, arrive as a pair, and converts it back for
 * its users. */
static void convert_received(struct hlfir_place place, MlirValue value) {
  MlirType type = mlirValueGetType(value);
  if (!mlirTypeIsAComplex(type))
    return;
  MlirOperation store;
  mlirValueSetType(value, passed_as(type));
  mlirValueReplaceAllUsesOfWith(value, reinterpret(place, value, type, &store));
  mlirOperationSetOperand(store, 0, value);
}

/* Converts the complex operands of a call or a return to pairs. */
static void convert_operands(MlirOperation operation) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(operation); i++) {
    MlirValue value = mlirOperationGetOperand(operation, i);
    MlirOperation store;
    if (mlirTypeIsAComplex(mlirValueGetType(value)))
      mlirOperationSetOperand(
          operation, i,
          reinterpret(hlfir_before(operation), value, passed_as(mlirValueGetType(value)), &store));
  }
}

static void edit_procedure(MlirOperation procedure) {
  MlirType old = mlirTypeAttrGetValue(hlfir_attribute(procedure, "function_type"));
  intptr_t inputs = mlirFunctionTypeGetNumInputs(old), results = mlirFunctionTypeGetNumResults(old);
  MlirType *types = hlfir_allocate((size_t)(inputs + results), sizeof *types);
  for (intptr_t i = 0; i < inputs + results; i++)
    types[i] = passed_as(i < inputs ? mlirFunctionTypeGetInput(old, i)
                                    : mlirFunctionTypeGetResult(old, i - inputs));
  MlirType type =
      mlirFunctionTypeGet(mlirTypeGetContext(old), inputs, types, results, types + inputs);
  free(types);
  hlfir_set_attribute(procedure, "function_type", mlirTypeAttrGet(type));
  if (mlirTypeEqual(type, old) || !hlfir_body(procedure).ptr)
    return;
  for (intptr_t i = 0; i < inputs; i++)
    convert_received(hlfir_at_start(procedure), mlirBlockGetArgument(hlfir_body(procedure), i));
  struct hlfir_list returns = hlfir_find(procedure, "func.return");
  HLFIR_EACH (operation, returns)
    convert_operands(operation);
  hlfir_list_free(&returns);
}

void lt_edit_complex_values(MlirOperation module) {
  if (!hlfir_is_for(module, "nvptx"))
    return;
  struct hlfir_list operations = hlfir_find(module, "func.func fir.call");
  HLFIR_EACH (operation, operations)
    if (is_mangled_name(hlfir_string_attribute(operation, "sym_name"))) {
      edit_procedure(operation);
    } else if (is_mangled_name(hlfir_string_attribute(operation, "callee"))) {
      convert_operands(operation);
      if (mlirOperationGetNumResults(operation))
        convert_received(hlfir_after(operation), mlirOperationGetResult(operation, 0));
    }
  hlfir_list_free(&operations);
}
