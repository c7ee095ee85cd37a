/* Locates the elements of an array of a derived type through the array's descriptor.
 *
 * flang assumes that the elements are adjacent, and that each has the size of the declared type.
 * But the elements of a polymorphic variable may be larger, and those of a dummy argument or a
 * pointer may be further apart. That goes wrong where a clause names a component of one element,
 * and where a mapper steps through all elements. These edits index the descriptor in the first
 * case, and use a placeholder mapper (see placeholders.h) in the second. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"
#include "compiler/flang/placeholders.h"

/* At the early stage, only the items of clauses are addressed with fir.array_coor. */
void lt_edit_element_addresses(MlirOperation module) {
  struct hlfir_list elements = hlfir_find(module, "fir.array_coor");
  HLFIR_EACH (element, elements) {
    MlirOperation data = hlfir_definition(mlirOperationGetOperand(element, 0));
    if (hlfir_is(data, "fir.box_addr"))
      mlirOperationSetOperand(element, 0, mlirOperationGetOperand(data, 0));
  }
  hlfir_list_free(&elements);
}

static bool may_have_gaps(MlirType variable) {
  if (hlfir_kind_of(variable) == HLFIR_REFERENCE)
    variable = hlfir_type_inside(variable);
  return hlfir_kind_of(variable) == HLFIR_DESCRIPTOR &&
         (hlfir_is_polymorphic(variable) ||
          (!hlfir_is_scalar(variable) && !hlfir_is_allocatable(variable)));
}

void lt_edit_element_mappers(MlirOperation module) {
  struct hlfir_list maps = hlfir_find(module, "omp.map.info");
  HLFIR_EACH (map, maps)
    if (hlfir_has_attribute(map, "mapper_id") &&
        may_have_gaps(mlirValueGetType(hlfir_mapped_variable(map))))
      hlfir_use_placeholder(map, EACH_ELEMENT_PREFIX, hlfir_string_attribute(map, "mapper_id"),
                            true);
  hlfir_list_free(&maps);
}
