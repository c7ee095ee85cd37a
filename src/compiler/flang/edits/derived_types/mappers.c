/* Keeps flang's later passes from spoiling a map that has a mapper.
 *
 * - They add a member for each allocatable component that the region names. They then map nothing
 *   else of the variable, or call its mapper for the pieces in between. So until they are done, the
 *   region's code is cut off from the variable.
 * - They drop the mapper of an array of assumed shape on a directive that moves data. The
 *   directive keeps a note of it.
 *
 * A mapper can take only whole objects of its own type. Where a clause also names members, the
 * mapper moves to a second map of the same variable. A construct counts the two as one. */
#include <stdio.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

#define STANDS_FOR "lighter.argument"

static void move_to_second_map(MlirOperation construct, MlirOperation map) {
  MlirOperation second = hlfir_build_copy(hlfir_before(construct), map);
  hlfir_remove_all(second, MAP_MEMBERS);
  hlfir_unset(second, "members_index");
  hlfir_unset(map, "mapper_id");
  hlfir_add_map(construct, second);
}

static void cut_off(MlirOperation target, int index) {
  MlirValue argument = hlfir_kernel_argument(target, TARGET_MAPS, index);
  char attributes[64];
  snprintf(attributes, sizeof attributes, "{" STANDS_FOR " = %d}", index);
  mlirValueReplaceAllUsesOfWith(argument, hlfir_build_value(hlfir_at_start(target), "fir.undefined",
                                                            mlirValueGetType(argument),
                                                            HLFIR_NO_VALUES, attributes));
}

/* flang's passes look for the argument of each map that has allocatable components, and crash if it
 * is a member, which gets its argument later. */
static void give_members_arguments(MlirOperation target, MlirOperation map) {
  for (int i = 0; i < hlfir_count(map, MAP_MEMBERS); i++) {
    MlirOperation member = hlfir_definition(hlfir_operand(map, MAP_MEMBERS, i));
    MlirType type = hlfir_mapped_type(member);
    if (hlfir_kind_of(type) == HLFIR_DERIVED && hlfir_has_indirect_parts(type))
      hlfir_add_map(target, member);
  }
}

struct note {
  char name[256];
};

/* The attribute of a directive that holds the mapper of this item. */
static struct note note_for(MlirOperation map) {
  struct note note;
  MlirStringRef item = hlfir_string(map, "name");
  snprintf(note.name, sizeof note.name, "lighter.mapper.%.*s", (int)item.length, item.data);
  return note;
}

void lt_edit_mappers(MlirOperation module) {
  struct hlfir_list constructs = hlfir_find(module, "omp.target omp.target_data " HLFIR_MOTIONS);
  HLFIR_EACH (construct, constructs)
    for (int i = 0, list = hlfir_maps_of(construct), count = hlfir_count(construct, list);
         i < count; i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(construct, list, i));
      if (hlfir_count(map, MAP_MEMBERS)) /* flang may have put it before them */
        mlirOperationMoveBefore(map, construct);
      if (hlfir_is(construct, "omp.target"))
        give_members_arguments(construct, map);
      if (!hlfir_has(map, "mapper_id"))
        continue;
      if (hlfir_is(construct, "omp.target"))
        cut_off(construct, i);
      if (hlfir_count(map, MAP_MEMBERS))
        move_to_second_map(construct, map);
      else if (hlfir_is(construct, HLFIR_MOTIONS))
        hlfir_set(construct, note_for(map).name, hlfir_attribute(map, "mapper_id"));
    }
  hlfir_list_free(&constructs);
}

void lt_edit_restore_mappers(MlirOperation module) {
  struct hlfir_list values = hlfir_find(module, "fir.undefined");
  HLFIR_EACH (value, values)
    if (hlfir_has(value, STANDS_FOR))
      mlirValueReplaceAllUsesOfWith(
          mlirOperationGetResult(value, 0),
          hlfir_kernel_argument(
              hlfir_enclosing(value, "omp.target"), TARGET_MAPS,
              (int)mlirIntegerAttrGetValueInt(hlfir_attribute(value, STANDS_FOR))));
  hlfir_list_free(&values);
  struct hlfir_list motions = hlfir_find(module, HLFIR_MOTIONS);
  HLFIR_EACH (motion, motions)
    for (int i = 0; i < hlfir_count(motion, MOTION_MAPS); i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(motion, MOTION_MAPS, i));
      MlirAttribute mapper = hlfir_attribute(motion, note_for(map).name);
      if (mapper.ptr && !hlfir_count(map, MAP_MEMBERS))
        hlfir_set(map, "mapper_id", mapper);
    }
  hlfir_list_free(&motions);
}
