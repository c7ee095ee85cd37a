/* Preserves the lower bounds in a private copy of an array that is itself a private copy.
 *
 * The outer copy is reached through a descriptor. For the inner copy of a `teams`, `single` or
 * `sections` construct, flang takes only the extents from that descriptor. This edit declares the
 * inner copy with the descriptor's lower bounds too. flang lowers `:`, `lbound` and further copies
 * from the declaration, so the edit runs as soon as flang has created it. */
#include <stdio.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

enum { DECLARED_SHAPE = 1 };

/* Whether the operation reads a dimension of another copy of the declared variable. */
static bool is_of_outer_copy(MlirOperation dimension, MlirOperation declaration) {
  if (!hlfir_is(dimension, "fir.box_dims"))
    return false;
  MlirOperation load = hlfir_definition(mlirOperationGetOperand(dimension, 0));
  if (!hlfir_is(load, "fir.load"))
    return false;
  MlirOperation outer = hlfir_definition(mlirOperationGetOperand(load, 0));
  return hlfir_is(outer, "hlfir.declare") &&
         mlirStringRefEqual(hlfir_string_attribute(outer, "uniq_name"),
                            hlfir_string_attribute(declaration, "uniq_name"));
}

void lt_edit_private_bounds(MlirOperation declaration) {
  MlirValue declared = hlfir_operand(declaration, DECLARED_SHAPE, 0);
  if (!declared.ptr || !hlfir_is(hlfir_definition(declared), "fir.shape"))
    return;
  MlirOperation shape = hlfir_definition(declared);
  MlirValue bounds[2 * HLFIR_MAX_RANK];
  size_t count = 0;
  for (int i = 0; i < mlirOperationGetNumOperands(shape) && i < HLFIR_MAX_RANK; i++) {
    MlirValue extent = mlirOperationGetOperand(shape, i);
    MlirOperation dimension = hlfir_definition(extent);
    if (!is_of_outer_copy(dimension, declaration))
      return;
    bounds[count++] = mlirOperationGetResult(dimension, 0);
    bounds[count++] = extent;
  }
  char type[32];
  snprintf(type, sizeof type, "!fir.shapeshift<%zu>", count / 2);
  struct hlfir_place place = hlfir_before(declaration);
  hlfir_set_operand(declaration, DECLARED_SHAPE, 0,
                    hlfir_build_value(place, "fir.shape_shift", hlfir_type(place, type),
                                      (struct hlfir_values){bounds, count}, NULL));
}
