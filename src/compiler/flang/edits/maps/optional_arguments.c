/* Lets a construct map an `optional` argument that is absent.
 *
 * flang reads an absent scalar in order to pass its value. For an argument with a descriptor it
 * maps a copy of the descriptor, which it leaves undefined if the argument is absent, and `present`
 * is always true in the region. This edit reads the scalar from a dummy local if it is absent,
 * gives the descriptor's copy a null address, and passes a `target` region a flag that says whether
 * each such argument is present. An argument that is mapped by its address alone needs no
 * repair. */
#include <stdio.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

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
  MlirValue dummy = hlfir_build_local(place, hlfir_type_inside(mlirValueGetType(argument)));
  hlfir_set_operand(
      map, MAP_VARIABLE, 0,
      hlfir_build_select(place, hlfir_build_is_present(place, argument), argument, dummy));
}

static bool has_descriptor(MlirType type) {
  return hlfir_kind_of(type) == HLFIR_DESCRIPTOR ||
         hlfir_kind_of(hlfir_type_inside(type)) == HLFIR_DESCRIPTOR;
}

/* Sets the descriptor's address, and each of its extents, to 0. */
static void clear_descriptor(struct hlfir_place place, MlirValue descriptor) {
  MlirType data = hlfir_type_inside(hlfir_type_inside(mlirValueGetType(descriptor)));
  char words[48];
  snprintf(
      words, sizeof words, "!llvm.array<%d x i64>",
      3 + 3 * hlfir_rank(hlfir_kind_of(data) == HLFIR_REFERENCE ? hlfir_type_inside(data) : data));
  hlfir_build(place, "llvm.store", HLFIR_NO_TYPE,
              HLFIR_VALUES(hlfir_build_value(place, "llvm.mlir.zero", hlfir_type(place, words),
                                             HLFIR_NO_VALUES, NULL),
                           hlfir_build_convert(place, hlfir_type(place, "!llvm.ptr"), descriptor)),
              NULL);
}

/* Inside a construct's own scope flang forgets that an argument is optional, and reads its
 * descriptor to compute the bounds of a map. This makes the reads that `value` depends on use an
 * empty descriptor if the argument is absent. */
static void guard_reads(MlirValue value) {
  MlirOperation reader = hlfir_definition(value);
  if (!hlfir_is(
          reader,
          "omp.map.bounds fir.box_dims fir.load fir.convert arith.addi arith.subi arith.muli"))
    return;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(reader); i++) {
    MlirValue source = mlirOperationGetOperand(reader, i);
    MlirType type = mlirValueGetType(source);
    if (!is_optional(source) || !has_descriptor(type)) {
      guard_reads(source);
      continue;
    }
    struct hlfir_place place = hlfir_before(reader);
    bool is_value = hlfir_kind_of(type) == HLFIR_DESCRIPTOR;
    MlirValue dummy = hlfir_build_local(place, is_value ? type : hlfir_type_inside(type));
    clear_descriptor(place, dummy);
    mlirOperationSetOperand(reader, i,
                            hlfir_build_select(place, hlfir_build_is_present(place, source), source,
                                               is_value ? hlfir_build_load(place, dummy) : dummy));
  }
}

void lt_edit_optional_arguments(MlirOperation module) {
  struct hlfir_list bounds = hlfir_find(module, "omp.map.bounds");
  HLFIR_EACH (each, bounds)
    guard_reads(mlirOperationGetResult(each, 0));
  hlfir_list_free(&bounds);
  struct hlfir_list targets = hlfir_find(module, "omp.target");
  HLFIR_EACH (target, targets)
    for (int i = 0, count = hlfir_operand_count(target, TARGET_MAPS); i < count; i++) {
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

/* flang makes each copy of a descriptor with a store under `if (present(...))`. This clears the
 * copy first. */
void lt_edit_absent_descriptors(MlirOperation module) {
  struct hlfir_list stores = hlfir_find(module, "fir.store");
  HLFIR_EACH (store, stores) {
    MlirOperation branch = mlirOperationGetParentOperation(store);
    MlirValue copy = mlirOperationGetOperand(store, 1);
    if (!hlfir_is(branch, "fir.if") || !hlfir_is(hlfir_definition(copy), "fir.alloca") ||
        !has_descriptor(mlirValueGetType(copy)) || hlfir_is_inside(copy, branch))
      continue;
    MlirOperation test = hlfir_definition(mlirOperationGetOperand(branch, 0));
    if (hlfir_is(test, "fir.is_present") && is_optional(mlirOperationGetOperand(test, 0)))
      clear_descriptor(hlfir_after(hlfir_definition(copy)), copy);
  }
  hlfir_list_free(&stores);
}
