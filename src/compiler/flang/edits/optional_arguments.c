/* Lets a construct map an `optional` argument that is absent.
 *
 * flang reads an absent scalar in order to pass its value. For an argument with a descriptor it
 * maps a copy of that, which it leaves undefined, and so `present` is always true in the region.
 * Here the scalar's value comes from a spare local, the copy has a null address, and a `target` is
 * told whether each such argument is there. What is mapped by its address alone needs none of this.
 */
#include "compiler/flang/edits.h"
#include "compiler/flang/maps.h"

static bool is_optional(MlirValue variable) {
  MlirOperation declaration = hlfir_definition(variable);
  return hlfir_is(declaration, "hlfir.declare") && hlfir_is_optional(declaration);
}

static void pass_presence(MlirOperation target, int index, MlirValue argument) {
  struct hlfir_place outside = hlfir_before(target), inside = hlfir_at_start(target);
  MlirValue flag = hlfir_build_convert(outside, hlfir_type(outside, "i32"),
                                       hlfir_build_is_present(outside, argument));
  flag = hlfir_build_convert(inside, hlfir_type(inside, "i1"),
                             hlfir_pass_to_kernel(target, flag, inside));
  MlirValue mapped = hlfir_kernel_argument(target, TARGET_MAPS, index);
  MlirValue absent =
      hlfir_build_value(inside, "fir.absent", mlirValueGetType(mapped), HLFIR_NO_VALUES, NULL);
  MlirValue chosen = hlfir_build_select(inside, flag, absent, absent);
  mlirValueReplaceAllUsesOfWith(mapped, chosen);
  mlirOperationSetOperand(hlfir_definition(chosen), 1, mapped);
}

static void read_only_if_present(MlirOperation map, MlirValue argument) {
  struct hlfir_place place = hlfir_before(map);
  MlirValue spare = hlfir_build_local(place, hlfir_type_inside(mlirValueGetType(argument)));
  hlfir_set_operand(
      map, MAP_VARIABLE, 0,
      hlfir_build_select(place, hlfir_build_is_present(place, argument), argument, spare));
}

static bool has_descriptor(MlirType type) {
  return hlfir_kind_of(type) == HLFIR_DESCRIPTOR ||
         hlfir_kind_of(hlfir_type_inside(type)) == HLFIR_DESCRIPTOR;
}

void lt_edit_optional_arguments(MlirOperation module) {
  struct hlfir_list targets = hlfir_find(module, "omp.target");
  HLFIR_EACH (target, targets)
    for (int i = 0, count = hlfir_count(target, TARGET_MAPS); i < count; i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(target, TARGET_MAPS, i));
      MlirValue argument = hlfir_mapped_variable(map);
      if (!is_optional(argument))
        continue;
      MlirType type = mlirValueGetType(argument);
      bool is_value = hlfir_is_by_copy(map) && hlfir_kind_of(type) == HLFIR_REFERENCE &&
                      hlfir_kind_of(hlfir_type_inside(type)) == HLFIR_OTHER;
      if (is_value)
        read_only_if_present(map, argument);
      if (is_value || has_descriptor(type))
        pass_presence(target, i, argument);
    }
  hlfir_list_free(&targets);
}

/* flang makes each copy by a store under `if (present(...))`. */
void lt_edit_absent_descriptors(MlirOperation module) {
  struct hlfir_list stores = hlfir_find(module, "fir.store");
  HLFIR_EACH (store, stores) {
    MlirOperation branch = mlirOperationGetParentOperation(store);
    MlirValue copy = mlirOperationGetOperand(store, 1);
    if (!hlfir_is(branch, "fir.if") || !hlfir_is(hlfir_definition(copy), "fir.alloca") ||
        !has_descriptor(mlirValueGetType(copy)) || hlfir_is_inside(copy, branch))
      continue;
    MlirOperation test = hlfir_definition(mlirOperationGetOperand(branch, 0));
    if (hlfir_is(test, "fir.is_present") && is_optional(mlirOperationGetOperand(test, 0))) {
      struct hlfir_place place = hlfir_after(hlfir_definition(copy));
      hlfir_build_set_address(place, copy, hlfir_build_integer(place, "i64", 0));
    }
  }
  hlfir_list_free(&stores);
}
