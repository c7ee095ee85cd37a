/* Keeps the lower bounds of an array that is private to both a `target` and its `teams`.
 *
 * The region has the array through a descriptor, from which flang takes only the extents for each
 * team's copy. Here the copy is declared with the descriptor's lower bounds too. */
#include <stdio.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/maps.h"

enum { DECLARED_SHAPE = 1 };

static void add_lower_bounds(MlirOperation declaration, MlirOperation shape) {
  MlirValue bounds[2 * HLFIR_MOST_DIMENSIONS];
  size_t count = 0;
  for (int i = 0; i < mlirOperationGetNumOperands(shape) && i < HLFIR_MOST_DIMENSIONS; i++) {
    MlirValue extent = mlirOperationGetOperand(shape, i);
    MlirOperation dimension = hlfir_definition(extent);
    if (!hlfir_is(dimension, "fir.box_dims") ||
        !hlfir_is(hlfir_definition(mlirOperationGetOperand(dimension, 0)), "fir.load"))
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

void lt_edit_team_bounds(MlirOperation module) {
  struct hlfir_list declarations = hlfir_find(module, "hlfir.declare");
  HLFIR_EACH (declaration, declarations) {
    MlirOperation shape = hlfir_definition(hlfir_operand(declaration, DECLARED_SHAPE, 0));
    if (hlfir_is(mlirOperationGetParentOperation(declaration), "omp.teams") &&
        hlfir_is(shape, "fir.shape") &&
        hlfir_is(hlfir_definition(mlirOperationGetOperand(declaration, 0)), "fir.embox"))
      add_lower_bounds(declaration, shape);
  }
  hlfir_list_free(&declarations);
}
