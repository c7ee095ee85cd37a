/* Protects a map that has a mapper from flang's OpenMP passes, which run between the early edit
 * here and the late one.
 *
 * - The passes add a member map for each allocatable component that the region names. They then map
 *   nothing else of the variable, or call its mapper for the gaps between the members. So the early
 *   edit replaces the region's uses of the variable with a dummy value, and the late edit restores
 *   them.
 * - The passes drop the mapper of an assumed-shape array on a data-motion directive. So the early
 *   edit saves the mapper in an attribute of the directive, and the late edit puts it back.
 *
 * A mapper can handle only whole objects of its own type. Where a clause also names members, the
 * mapper moves to a second map of the same variable. That is safe because a construct changes a
 * mapping's reference count only once. */
#include <stdio.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

#define ARGUMENT_INDEX "lighter.argument"

static void move_to_second_map(MlirOperation construct, MlirOperation map) {
  MlirOperation second = hlfir_build_copy(hlfir_before(construct), map);
  hlfir_clear_segment(second, MAP_MEMBERS);
  hlfir_remove_attribute(second, "members_index");
  hlfir_remove_attribute(map, "mapper_id");
  hlfir_add_map(construct, second);
}

static void hide_argument(MlirOperation target, int index) {
  MlirValue argument = hlfir_kernel_argument(target, TARGET_MAPS, index);
  char attributes[64];
  snprintf(attributes, sizeof attributes, "{" ARGUMENT_INDEX " = %d}", index);
  mlirValueReplaceAllUsesOfWith(argument, hlfir_build_value(hlfir_at_start(target), "fir.undefined",
                                                            mlirValueGetType(argument),
                                                            HLFIR_NO_VALUES, attributes));
}

/* flang's passes look up the region argument of each map that has allocatable components. They
 * crash if the map is a member, because members get their arguments only later. */
static void give_members_arguments(MlirOperation target, MlirOperation map) {
  for (int i = 0; i < hlfir_operand_count(map, MAP_MEMBERS); i++) {
    MlirOperation member = hlfir_definition(hlfir_operand(map, MAP_MEMBERS, i));
    MlirType type = hlfir_mapped_type(member);
    if (hlfir_kind_of(type) == HLFIR_DERIVED && hlfir_has_indirect_parts(type))
      hlfir_add_map(target, member);
  }
}

struct attribute_name {
  char name[256];
};

/* Returns the name of the directive's attribute in which this item's mapper is saved. */
static struct attribute_name mapper_attribute(MlirOperation map) {
  struct attribute_name attribute;
  MlirStringRef item = hlfir_string_attribute(map, "name");
  snprintf(attribute.name, sizeof attribute.name, "lighter.mapper.%.*s", (int)item.length,
           item.data);
  return attribute;
}

void lt_edit_mappers(MlirOperation module) {
  struct hlfir_list constructs = hlfir_find(module, "omp.target omp.target_data " HLFIR_MOTIONS);
  HLFIR_EACH (construct, constructs)
    for (int i = 0, segment = hlfir_map_segment(construct),
             count = hlfir_operand_count(construct, segment);
         i < count; i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(construct, segment, i));
      if (hlfir_operand_count(map, MAP_MEMBERS)) /* flang may have put the map before its members */
        mlirOperationMoveBefore(map, construct);
      if (hlfir_is(construct, "omp.target"))
        give_members_arguments(construct, map);
      if (!hlfir_has_attribute(map, "mapper_id"))
        continue;
      if (hlfir_is(construct, "omp.target"))
        hide_argument(construct, i);
      if (hlfir_operand_count(map, MAP_MEMBERS))
        move_to_second_map(construct, map);
      else if (hlfir_is(construct, HLFIR_MOTIONS))
        hlfir_set_attribute(construct, mapper_attribute(map).name,
                            hlfir_attribute(map, "mapper_id"));
    }
  hlfir_list_free(&constructs);
}

void lt_edit_restore_mappers(MlirOperation module) {
  struct hlfir_list values = hlfir_find(module, "fir.undefined");
  HLFIR_EACH (value, values)
    if (hlfir_has_attribute(value, ARGUMENT_INDEX))
      mlirValueReplaceAllUsesOfWith(
          mlirOperationGetResult(value, 0),
          hlfir_kernel_argument(
              hlfir_enclosing(value, "omp.target"), TARGET_MAPS,
              (int)mlirIntegerAttrGetValueInt(hlfir_attribute(value, ARGUMENT_INDEX))));
  hlfir_list_free(&values);
  struct hlfir_list motions = hlfir_find(module, HLFIR_MOTIONS);
  HLFIR_EACH (motion, motions)
    for (int i = 0; i < hlfir_operand_count(motion, MOTION_MAPS); i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(motion, MOTION_MAPS, i));
      MlirAttribute mapper = hlfir_attribute(motion, mapper_attribute(map).name);
      if (mapper.ptr && !hlfir_operand_count(map, MAP_MEMBERS))
        hlfir_set_attribute(map, "mapper_id", mapper);
    }
  hlfir_list_free(&motions);
}
