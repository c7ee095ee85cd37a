/* Repairs the reduction of an array's section, and refuses a user's reduction of an array.
 *
 * For a section, flang reduces the whole array, though only the section need be on the device. The
 * other elements of each private copy keep the operator's identity. Here such an element is
 * combined into itself, and not into the original, which it would not have changed.
 *
 * With `declare reduction`, flang applies the combiner for one element to the array's descriptor.
 */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/build.h"
#include "compiler/flang/hlfir/refuse.h"

/* The regions of omp.declare_reduction. */
enum { INITIALISE = 1, COMBINE };

/* Where each construct has its reductions among its lists of operands. */
static int reductions_of(MlirOperation construct) {
  return hlfir_is(construct, "omp.loop")             ? 1
         : hlfir_is(construct, "omp.sections")       ? 3
         : hlfir_is(construct, "omp.teams omp.simd") ? 6
                                                     : 5;
}

static MlirOperation first_in(MlirOperation declaration, int region, const char *name) {
  MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(declaration, region));
  struct hlfir_list found = hlfir_find(declaration, name);
  MlirOperation first = {0};
  HLFIR_EACH (operation, found) {
    MlirOperation top = operation;
    while (!mlirOperationEqual(mlirOperationGetParentOperation(top), declaration))
      top = mlirOperationGetParentOperation(top);
    if (!first.ptr && mlirOperationGetBlock(top).ptr == block.ptr)
      first = operation;
  }
  hlfir_list_free(&found);
  return first;
}

/* For a value that is made of constants alone. */
static MlirValue build_again(struct hlfir_place place, MlirValue value) {
  MlirOperation copy = hlfir_build_copy(place, hlfir_definition(value));
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(copy); i++)
    mlirOperationSetOperand(copy, i,
                            build_again(hlfir_before(copy), mlirOperationGetOperand(copy, i)));
  return mlirOperationGetResult(copy, 0);
}

static MlirValue build_equals(struct hlfir_place place, MlirValue left, MlirValue right) {
  MlirType type = mlirValueGetType(left), bit = hlfir_type(place, "i1");
  if (mlirTypeIsAFloat(type) || mlirTypeIsAComplex(type))
    return hlfir_build_value(place, mlirTypeIsAFloat(type) ? "arith.cmpf" : "fir.cmpc", bit,
                             HLFIR_VALUES(left, right), "{predicate = 1 : i64}");
  if (!mlirTypeIsAInteger(type)) /* a logical */
    type = bit;
  return hlfir_build_compare(place, hlfir_build_convert(place, type, left), HLFIR_EQUAL,
                             hlfir_build_convert(place, type, right));
}

/* The combiner's loop starts with the addresses of the original's element and of the copy's. */
static void spare_untouched(MlirOperation declaration) {
  MlirOperation start = first_in(declaration, INITIALISE, "hlfir.assign");
  MlirOperation original = first_in(declaration, COMBINE, "fir.array_coor");
  MlirOperation own = original.ptr ? mlirOperationGetNextInBlock(original) : original;
  if (!start.ptr || !hlfir_is(own, "fir.array_coor") || hlfir_has(declaration, "lighter.spares"))
    return;
  hlfir_set_text(declaration, "lighter.spares", "unit");
  struct hlfir_place place = hlfir_after(own);
  MlirValue ours = mlirOperationGetResult(own, 0), theirs = mlirOperationGetResult(original, 0);
  MlirValue is_untouched = build_equals(place, hlfir_build_load(place, ours),
                                        build_again(place, mlirOperationGetOperand(start, 0)));
  MlirValue chosen = hlfir_build_select(place, is_untouched, ours, ours);
  mlirValueReplaceAllUsesOfWith(theirs, chosen);
  mlirOperationSetOperand(hlfir_definition(chosen), 2, theirs);
}

static bool refers_to_descriptor(MlirType type) {
  return hlfir_kind_of(hlfir_type_inside(type)) == HLFIR_DESCRIPTOR;
}

void lt_edit_reduced_sections(MlirOperation module) {
  struct hlfir_list constructs =
      hlfir_find(module, "omp.teams omp.parallel omp.wsloop omp.simd omp.loop omp.sections");
  HLFIR_EACH (construct, constructs)
    for (int i = 0, list = reductions_of(construct); i < hlfir_count(construct, list); i++) {
      MlirAttribute symbol =
          mlirArrayAttrGetElement(hlfir_attribute(construct, "reduction_syms"), i);
      MlirOperation declaration = hlfir_symbol(module, mlirSymbolRefAttrGetRootReference(symbol));
      if (!declaration.ptr ||
          !refers_to_descriptor(mlirValueGetType(hlfir_operand(construct, list, i))))
        continue;
      if (!refers_to_descriptor(mlirTypeAttrGetValue(hlfir_attribute(declaration, "type"))))
        hlfir_refuse(
            construct,
            "flang 22 cannot apply `declare reduction` to an array, an allocatable or a pointer; "
            "reduce a plain scalar, or use an intrinsic operator");
      else if (hlfir_is_for_device(module))
        spare_untouched(declaration);
    }
  hlfir_list_free(&constructs);
}
