/* Repairs `cshift` and `eoshift` of arrays whose lower bounds are not 1.
 *
 * When flang inlines these intrinsics, it counts from 1 in some places and from the lower bound in
 * others. This edit passes them the section `(:)`, or else the array's value, both of which start
 * at 1. That is safe because the bounds do not affect the result. */
#include <stdio.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

static MlirValue build_whole_section(struct hlfir_place place, MlirValue array, MlirType type) {
  int rank = hlfir_rank(type), count = 0;
  MlirValue operands[3 * HLFIR_MAX_RANK + 2], extents[HLFIR_MAX_RANK];
  MlirValue one = hlfir_build_integer(place, "index", 1);
  operands[count++] = array;
  for (int i = 0; i < rank && i < HLFIR_MAX_RANK; i++) {
    struct hlfir_dimension dimension = hlfir_build_dimension(place, array, i);
    MlirValue end =
        hlfir_build_binary(place, "arith.addi", dimension.lower_bound, dimension.extent);
    operands[count++] = dimension.lower_bound;
    operands[count++] = hlfir_build_binary(place, "arith.subi", end, one);
    operands[count++] = one;
    extents[i] = dimension.extent;
  }
  char text[256];
  snprintf(text, sizeof text, "!fir.shape<%d>", rank);
  operands[count++] = hlfir_build_value(place, "fir.shape", hlfir_type(place, text),
                                        (struct hlfir_values){extents, (size_t)rank}, NULL);
  int length = snprintf(
      text, sizeof text,
      "{operandSegmentSizes = array<i32: 1, 0, %d, 0, 1, 0>, is_triplet = array<i1:", 3 * rank);
  for (int i = 1; i <= rank; i++)
    length +=
        snprintf(text + length, sizeof text - (size_t)length, i < rank ? " true," : " true>}");
  return hlfir_build_value(place, "hlfir.designate", hlfir_descriptor_of(type),
                           (struct hlfir_values){operands, (size_t)count}, text);
}

static void edit_shift(MlirOperation shift) {
  MlirValue array = mlirOperationGetOperand(shift, 0);
  MlirType type = mlirValueGetType(array);
  MlirOperation part = hlfir_definition(array);
  bool is_part = hlfir_is(part, "hlfir.designate");
  if (hlfir_kind_of(type) != HLFIR_DESCRIPTOR ||
      (is_part && !hlfir_has_attribute(part, "component")))
    return;
  while (hlfir_kind_of(type) == HLFIR_DESCRIPTOR || hlfir_kind_of(type) == HLFIR_REFERENCE)
    type = hlfir_type_inside(type);
  struct hlfir_place place = hlfir_before(shift);
  if (!is_part && hlfir_kind_of(hlfir_type_inside(type)) == HLFIR_OTHER)
    array = build_whole_section(place, array, type);
  else
    array = hlfir_build_value(place, "hlfir.as_expr",
                              mlirValueGetType(mlirOperationGetResult(shift, 0)),
                              HLFIR_VALUES(array), NULL);
  mlirOperationSetOperand(shift, 0, array);
}

void lt_edit_shifts(MlirOperation module) {
  struct hlfir_list shifts = hlfir_find(module, "hlfir.cshift hlfir.eoshift");
  HLFIR_EACH (shift, shifts)
    edit_shift(shift);
  hlfir_list_free(&shifts);
}
