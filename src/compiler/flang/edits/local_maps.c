/* Keeps a `target` region from copying to and from variables that it has no business with.
 *
 * flang maps an array `tofrom` even if the region only has private copies of it. With `nowait`, the
 * copy back can then land on a stack that has since been reused. Here such a map copies nothing.
 *
 * A deferred region would also read temporary descriptors, and `firstprivate` arrays, when they may
 * be gone or changed. Such a region is not deferred: a task may always run at once. */
#include "compiler/flang/edits.h"
#include "compiler/flang/maps.h"

/* Where each construct has its private variables among its lists of operands, or -1. */
static int privates_of(MlirOperation construct) {
  return hlfir_is(construct, "omp.distribute")            ? 3
         : hlfir_is(construct, "omp.parallel omp.wsloop") ? 4
         : hlfir_is(construct, "omp.teams omp.simd")      ? 5
                                                          : -1;
}

static bool makes_private(MlirOperation module, MlirOperation construct, MlirValue variable) {
  int list = privates_of(construct);
  for (int i = 0; list >= 0 && i < hlfir_count(construct, list); i++)
    if (hlfir_operand(construct, list, i).ptr == variable.ptr) {
      MlirAttribute symbol = mlirArrayAttrGetElement(hlfir_attribute(construct, "private_syms"), i);
      return hlfir_attribute_is(hlfir_symbol(module, mlirSymbolRefAttrGetRootReference(symbol)),
                                "data_sharing_type", "#omp<data_sharing_type{type = private}>");
    }
  return false;
}

/* Follows the variable through declarations, and into the descriptors that clauses take. */
static bool is_only_privatised(MlirOperation module, MlirValue variable) {
  for (MlirOpOperand use = mlirValueGetFirstUse(variable); use.ptr;
       use = mlirOpOperandGetNextUse(use)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    bool is_harmless = makes_private(module, user, variable);
    if (hlfir_is(user, "hlfir.declare fir.embox")) {
      is_harmless = true;
      for (intptr_t i = 0; i < mlirOperationGetNumResults(user); i++)
        is_harmless &= is_only_privatised(module, mlirOperationGetResult(user, i));
    } else if (hlfir_is(user, "fir.store")) {
      MlirValue slot = mlirOperationGetOperand(user, 1);
      is_harmless = hlfir_is(hlfir_definition(slot), "fir.alloca") &&
                    (slot.ptr == variable.ptr || is_only_privatised(module, slot));
    }
    if (!is_harmless)
      return false;
  }
  return true;
}

static bool may_not_last(MlirOperation map) {
  enum { FIRST_PRIVATE = HLFIR_MAP_PRIVATE | HLFIR_MAP_TO };
  return !hlfir_is_by_copy(map) &&
         ((hlfir_map_flags(map) & FIRST_PRIVATE) == FIRST_PRIVATE ||
          hlfir_is(hlfir_definition(hlfir_operand(map, MAP_VARIABLE, 0)), "fir.alloca"));
}

void lt_edit_local_maps(MlirOperation module) {
  struct hlfir_list targets = hlfir_find(module, "omp.target");
  HLFIR_EACH (target, targets)
    for (int i = 0; i < hlfir_count(target, TARGET_MAPS); i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(target, TARGET_MAPS, i));
      MlirValue argument = hlfir_kernel_argument(target, TARGET_MAPS, i);
      bool is_plain = !hlfir_is_by_copy(map) && !hlfir_count(map, MAP_MEMBERS) &&
                      !hlfir_count(map, MAP_POINTER_FIELD) && !hlfir_has(map, "mapper_id") &&
                      hlfir_residence_of(map) == HLFIR_MAPPED;
      MlirOpOperand use = mlirValueGetFirstUse(argument);
      if (is_plain && hlfir_map_flags(map) & HLFIR_MAP_IMPLICIT && use.ptr &&
          hlfir_is(mlirOpOperandGetOwner(use), "hlfir.declare") &&
          is_only_privatised(module, argument))
        hlfir_set_map_flags(map, HLFIR_MAP_PRIVATE);
      if (may_not_last(map))
        hlfir_unset(target, "nowait");
    }
  hlfir_list_free(&targets);
}
