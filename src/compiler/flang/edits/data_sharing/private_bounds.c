/* Keeps the lower bounds in a private copy of an array that is itself private.
 *
 * The outer copy is reached through a descriptor, from which flang takes only the extents for the
 * copy of a `teams`, a `single` or a `sections`. Here that copy is declared with the descriptor's
 * lower bounds too. flang lowers `:`, `lbound` and further copies from what the declaration says,
 * so this edit runs as soon as it is made. */
#include <stdio.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

enum { DECLARED_SHAPE = 1 };

/* Whether it reads a dimension of another copy of the declared variable. */
static bool is_of_outer_copy(MlirOperation dimension, MlirOperation declaration) {
  if (!hlfir_is(dimension, "fir.box_dims"))
    return false;
  MlirOperation load = hlfir_definition(mlirOperationGetOperand(dimension, 0));
  if (!hlfir_is(load, "fir.load"))
    return false;
  MlirOperation outer = hlfir_definition(mlirOperationGetOperand(load, 0));
  return hlfir_is(outer, "hlfir.declare") &&
         mlirStringRefEqual(hlfir_string(outer, "uniq_name"),
                            hlfir_string(declaration, "uniq_name"));
}

void lt_edit_private_bounds(MlirOperation declaration) {
  MlirValue declared = hlfir_operand(declaration, DECLARED_SHAPE, 0);
  if (!declared.ptr || !hlfir_is(hlfir_definition(declared), "fir.shape"))
    return;
  MlirOperation shape = hlfir_definition(declared);
  MlirValue bounds[2 * HLFIR_MOST_DIMENSIONS];
  size_t count = 0;
  for (int i = 0; i < mlirOperationGetNumOperands(shape) && i < HLFIR_MOST_DIMENSIONS; i++) {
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
