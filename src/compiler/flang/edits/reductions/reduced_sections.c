/* Repairs the reduction of an array section, and refuses a user-defined reduction of an array.
 *
 * For a section, flang reduces the whole array, although only the section need be on the device.
 * The other elements of each private copy still hold the operator's identity. This edit makes the
 * combiner combine such an element into itself instead of into the original. That is safe because
 * the identity would not have changed the original.
 *
 * With `declare reduction`, flang applies the combiner for one element to the array's descriptor,
 * so that case is refused. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/build.h"
#include "compiler/flang/hlfir/refuse.h"

/* The regions of omp.declare_reduction. */
enum { INITIALISE = 1, COMBINE };

/* Returns the operand segment that holds the construct's reduction variables. */
static int reduction_segment(MlirOperation construct) {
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

/* Copies the operations that compute a value, which must depend on constants alone. */
static MlirValue clone_constant(struct hlfir_place place, MlirValue value) {
  MlirOperation copy = hlfir_build_copy(place, hlfir_definition(value));
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(copy); i++)
    mlirOperationSetOperand(copy, i,
                            clone_constant(hlfir_before(copy), mlirOperationGetOperand(copy, i)));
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

/* The body of the combiner's loop starts by computing the addresses of the original's element and
 * of the private copy's. */
static void skip_identity_elements(MlirOperation declaration) {
  MlirOperation start = first_in(declaration, INITIALISE, "hlfir.assign");
  MlirOperation original = first_in(declaration, COMBINE, "fir.array_coor");
  MlirOperation own = original.ptr ? mlirOperationGetNextInBlock(original) : original;
  if (!start.ptr || !hlfir_is(own, "fir.array_coor") ||
      hlfir_has_attribute(declaration, "lighter.skips_identity"))
    return;
  hlfir_set_attribute_text(declaration, "lighter.skips_identity", "unit");
  struct hlfir_place place = hlfir_after(own);
  MlirValue ours = mlirOperationGetResult(own, 0), theirs = mlirOperationGetResult(original, 0);
  MlirValue is_identity = build_equals(place, hlfir_build_load(place, ours),
                                       clone_constant(place, mlirOperationGetOperand(start, 0)));
  MlirValue chosen = hlfir_build_select(place, is_identity, ours, ours);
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
    for (int i = 0, segment = reduction_segment(construct);
         i < hlfir_operand_count(construct, segment); i++) {
      MlirAttribute symbol =
          mlirArrayAttrGetElement(hlfir_attribute(construct, "reduction_syms"), i);
      MlirOperation declaration = hlfir_symbol(module, mlirSymbolRefAttrGetRootReference(symbol));
      if (!declaration.ptr ||
          !refers_to_descriptor(mlirValueGetType(hlfir_operand(construct, segment, i))))
        continue;
      if (!refers_to_descriptor(mlirTypeAttrGetValue(hlfir_attribute(declaration, "type"))))
        hlfir_refuse(
            construct,
            "flang 22 cannot apply `declare reduction` to an array, an allocatable or a pointer; "
            "reduce a plain scalar, or use an intrinsic operator");
      else if (hlfir_is_for_device(module))
        skip_identity_elements(declaration);
    }
  hlfir_list_free(&constructs);
}
