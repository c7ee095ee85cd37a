/* Locates the elements of an array of a derived type through the array's descriptor.
 *
 * flang assumes that the elements are adjacent, and that each has the size of the declared type.
 * But the elements of a polymorphic variable may be larger, and those of a dummy argument or a
 * pointer may be further apart. That goes wrong where a clause names a component of one element,
 * and where a mapper steps through all elements. These edits index the descriptor in the first
 * case, and use a placeholder mapper (see placeholders.h) in the second. That mapper also maps the
 * allocatable components that a dynamic type adds, so each polymorphic variable gets one. */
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

static bool is_polymorphic(MlirType variable) {
  return may_have_gaps(variable) && hlfir_is_polymorphic(variable);
}

/* Whether the map is of all of a variable or component, for a construct that maps or copies it. */
static bool is_whole_item(MlirOperation map) {
  if (hlfir_operand_count(map, MAP_MEMBERS) || hlfir_map_flags(map) & HLFIR_MAP_RETURN)
    return false;
  struct hlfir_list users = hlfir_users(mlirOperationGetResult(map, 0));
  bool is_address = false;
  HLFIR_EACH (user, users)
    for (int i = 0;
         hlfir_is(user, "omp.target") && i < hlfir_operand_count(user, TARGET_DEVICE_ADDRESSES);
         i++)
      is_address |=
          hlfir_definition(hlfir_operand(user, TARGET_DEVICE_ADDRESSES, i)).ptr == map.ptr;
  hlfir_list_free(&users);
  return !is_address;
}

/* No mapper has this name, so the placeholder calls none. */
static MlirStringRef name_of_type(MlirType variable) {
  MlirType type = hlfir_element_type(variable);
  return hlfir_kind_of(type) == HLFIR_DERIVED ? hlfir_derived_name(type)
                                              : mlirStringRefCreateFromCString("lighter_any");
}

void lt_edit_element_mappers(MlirOperation module) {
  struct hlfir_list maps = hlfir_find(module, "omp.map.info");
  HLFIR_EACH (map, maps) {
    MlirType variable = mlirValueGetType(hlfir_mapped_variable(map));
    if (hlfir_has_attribute(map, "mapper_id") && may_have_gaps(variable))
      hlfir_use_placeholder(map, EACH_ELEMENT_PREFIX, hlfir_string_attribute(map, "mapper_id"),
                            true);
    else if (is_polymorphic(variable) && is_whole_item(map))
      hlfir_use_placeholder(map, EACH_ELEMENT_PREFIX, name_of_type(variable), false);
  }
  hlfir_list_free(&maps);
}
