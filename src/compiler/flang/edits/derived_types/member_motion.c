/* Makes a data directive that names a component copy nothing else of the component's variable.
 *
 * If the variable has a descriptor, as a `class` argument does, flang also copies the whole
 * variable, and so overwrites the other components with stale values. For an update through an
 * allocatable, it generates code that fails its own verifier. After this edit, an update has only
 * the components as its items, and the other directives copy nothing back for the variable itself.
 *
 * For `x(i)%v` in an assumed-shape array, the map of `x` becomes a map of that one element. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

static void update_members_alone(MlirOperation update, MlirOperation map) {
  struct hlfir_list unused = {0};
  hlfir_list_add(&unused, map);
  for (int i = 0; i < hlfir_operand_count(map, MAP_MEMBERS); i++) {
    MlirOperation member = hlfir_definition(hlfir_operand(map, MAP_MEMBERS, i));
    if (hlfir_map_flags(member) & (HLFIR_MAP_TO | HLFIR_MAP_FROM))
      hlfir_add_map(update, member);
    else
      hlfir_list_add(&unused, member);
  }
  HLFIR_EACH (each, unused)
    mlirOperationDestroy(each);
  hlfir_list_free(&unused);
}

static void map_element(MlirOperation map) {
  MlirType array = mlirValueGetType(hlfir_mapped_variable(map));
  if (hlfir_kind_of(array) != HLFIR_DESCRIPTOR || hlfir_is_scalar(array))
    return;
  MlirType wanted = hlfir_reference_to(hlfir_element_type(array));
  MlirValue element = {0};
  MlirValue at = hlfir_mapped_variable(hlfir_definition(hlfir_operand(map, MAP_MEMBERS, 0)));
  for (; hlfir_is(hlfir_definition(at),
                  "fir.coordinate_of fir.array_coor fir.load fir.convert hlfir.designate");
       at = mlirOperationGetOperand(hlfir_definition(at), 0))
    if (mlirTypeEqual(mlirValueGetType(at), wanted))
      element = at;
  if (!element.ptr)
    return;
  hlfir_set_operand(map, MAP_VARIABLE, 0, element);
  hlfir_clear_segment(map, MAP_BOUNDS);
  mlirValueSetType(mlirOperationGetResult(map, 0), wanted);
}

static void disable_copy_back(MlirOperation map) {
  unsigned flags = hlfir_map_flags(map) & ~(unsigned)(HLFIR_MAP_FROM | HLFIR_MAP_ALWAYS);
  hlfir_set_map_flags(map, flags & (HLFIR_MAP_TO | HLFIR_MAP_DELETE) ? flags
                                                                     : flags | HLFIR_MAP_STORAGE);
}

void lt_edit_member_motion(MlirOperation module) {
  struct hlfir_list constructs = hlfir_find(module, "omp.target_data " HLFIR_MOTIONS);
  HLFIR_EACH (construct, constructs)
    for (int segment = hlfir_map_segment(construct),
             i = hlfir_operand_count(construct, segment) - 1;
         i >= 0; i--) {
      MlirOperation map = hlfir_definition(hlfir_operand(construct, segment, i));
      if (!hlfir_operand_count(map, MAP_MEMBERS) || !hlfir_attribute_is(map, "partial_map", "true"))
        continue;
      if (hlfir_is(construct, "omp.target_update")) {
        hlfir_remove_operand(construct, segment, i);
        update_members_alone(construct, map);
      } else {
        map_element(map);
        disable_copy_back(map);
      }
    }
  hlfir_list_free(&constructs);
}
