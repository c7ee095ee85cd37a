/* Repairs the recipes (omp.private and omp.declare_reduction) from which device code makes its
 * private and reduction copies.
 *
 * flang does not search recipes when it works out which procedures a device needs. It removes the
 * procedures that only recipes call, together with the calls, so a copy of a derived type is never
 * initialised and a combiner does nothing. This edit marks each such procedure `declare target`. It
 * also marks the procedure that copies a variable for `copyprivate`, without which flang would
 * remove the whole `single`.
 *
 * flang also never frees the allocatable components of a private copy. This edit adds a call that
 * frees them. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/build.h"

#define MARKED "lighter.on_device"

enum { FREE = 2 }; /* a region of omp.private */

static void mark_recipe(MlirOperation recipe) { hlfir_set_attribute_text(recipe, MARKED, "unit"); }

/* Visits each symbol that the construct's attribute `list` refers to. */
static void each_symbol(MlirOperation module, MlirOperation construct, const char *list,
                        void (*visit)(MlirOperation symbol)) {
  MlirAttribute symbols = hlfir_attribute(construct, list);
  for (intptr_t i = 0; symbols.ptr && i < mlirArrayAttrGetNumElements(symbols); i++) {
    MlirOperation symbol = hlfir_symbol(
        module, mlirSymbolRefAttrGetRootReference(mlirArrayAttrGetElement(symbols, i)));
    if (symbol.ptr)
      visit(symbol);
  }
}

/* A recipe is not marked if its function is on the device only because device code calls it. Its
 * calls of flang's runtime library are kept even so, since those callees are only declarations. */
static void keep_callees(MlirOperation module, MlirOperation recipe) {
  struct hlfir_list calls = hlfir_find(recipe, "fir.call");
  HLFIR_EACH (call, calls) {
    MlirOperation callee = hlfir_symbol(module, hlfir_string_attribute(call, "callee"));
    if (callee.ptr &&
        (hlfir_has_attribute(recipe, MARKED) || hlfir_has_attribute(callee, "fir.runtime")))
      hlfir_mark_declare_target(callee);
  }
  hlfir_list_free(&calls);
}

static void free_components(MlirOperation recipe) {
  MlirType type = mlirTypeAttrGetValue(hlfir_attribute(recipe, "type"));
  if (!hlfir_has_indirect_parts(hlfir_element_type(type)) ||
      (hlfir_kind_of(type) == HLFIR_DESCRIPTOR && !hlfir_is_allocatable(type) &&
       hlfir_kind_of(hlfir_type_inside(type)) == HLFIR_REFERENCE))
    return; /* nothing to free, or a pointer, which does not own its target */
  MlirRegion region = mlirOperationGetRegion(recipe, FREE);
  struct hlfir_place place = {
      mlirRegionGetFirstBlock(region), {0}, mlirOperationGetLocation(recipe)};
  if (!place.block.ptr) {
    MlirType address = hlfir_reference_to(type);
    place.block = mlirBlockCreate(1, &address, &place.location);
    mlirRegionAppendOwnedBlock(region, place.block);
    hlfir_build(place, "omp.yield", HLFIR_NO_TYPE, HLFIR_NO_VALUES, NULL);
  }
  place.before = mlirBlockGetFirstOperation(place.block);
  MlirValue copy = mlirBlockGetArgument(place.block, 0);
  MlirValue descriptor =
      hlfir_kind_of(type) == HLFIR_DESCRIPTOR
          ? hlfir_build_load(place, copy)
          : hlfir_build_value(place, "fir.embox", hlfir_descriptor_of(type), HLFIR_VALUES(copy),
                              "{operandSegmentSizes = array<i32: 1, 0, 0, 0, 0>}");
  hlfir_build_call(
      place, "_FortranADestroy", HLFIR_NO_TYPE,
      HLFIR_VALUES(hlfir_build_convert(place, hlfir_type(place, "!fir.box<none>"), descriptor)));
}

void lt_edit_recipes(MlirOperation module) {
  if (!hlfir_is_for_device(module))
    return;
  struct hlfir_list constructs =
      hlfir_find(module, "omp.target omp.teams omp.distribute omp.parallel omp.wsloop omp.simd "
                         "omp.loop omp.sections omp.task omp.taskloop");
  HLFIR_EACH (construct, constructs)
    if (hlfir_is(construct, "omp.target") || hlfir_enclosing(construct, "omp.target").ptr ||
        hlfir_is_declare_target(hlfir_enclosing(construct, "func.func"))) {
      each_symbol(module, construct, "private_syms", mark_recipe);
      each_symbol(module, construct, "reduction_syms", mark_recipe);
    }
  hlfir_list_free(&constructs);
  struct hlfir_list singles = hlfir_find(module, "omp.single");
  HLFIR_EACH (single, singles)
    each_symbol(module, single, "copyprivate_syms", hlfir_mark_declare_target);
  hlfir_list_free(&singles);
  struct hlfir_list recipes = hlfir_find(module, "omp.private omp.declare_reduction");
  HLFIR_EACH (recipe, recipes) {
    if (hlfir_is(recipe, "omp.private"))
      free_components(recipe);
    keep_callees(module, recipe);
  }
  hlfir_list_free(&recipes);
}
