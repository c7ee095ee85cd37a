/* Keeps a `target` region from copying to and from variables that it has no business with.
 *
 * flang maps an array `tofrom` even if the region only has private copies of it. With `nowait`, the
 * copy back can then land on a stack that has since been reused. Here such a map copies nothing.
 *
 * A deferred region would also read temporary descriptors, and `firstprivate` arrays, when they may
 * be gone or changed. Such a region is not deferred: a task may always run at once. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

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
      return !hlfir_is_firstprivate(module, symbol);
    }
  return false;
}

enum use { PRIVATISED = 1, USED = 2 };

/* Follows the variable through declarations, and into the descriptors that clauses take. One that
 * seems unused may be in a loop's bounds, which only a device's version of the region computes. */
static unsigned uses_of(MlirOperation module, MlirValue variable) {
  unsigned uses = 0;
  for (MlirOpOperand use = mlirValueGetFirstUse(variable); use.ptr;
       use = mlirOpOperandGetNextUse(use)) {
    MlirOperation user = mlirOpOperandGetOwner(use);
    MlirValue slot =
        hlfir_is(user, "fir.store") ? mlirOperationGetOperand(user, 1) : (MlirValue){0};
    if (hlfir_is(user, "hlfir.declare fir.embox"))
      for (intptr_t i = 0; i < mlirOperationGetNumResults(user); i++)
        uses |= uses_of(module, mlirOperationGetResult(user, i));
    else if (slot.ptr && hlfir_is(hlfir_definition(slot), "fir.alloca"))
      uses |= slot.ptr == variable.ptr ? 0 : uses_of(module, slot);
    else
      uses |= makes_private(module, user, variable) ? PRIVATISED : USED;
  }
  return uses;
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
      if (is_plain && hlfir_map_flags(map) & HLFIR_MAP_IMPLICIT &&
          uses_of(module, argument) == PRIVATISED)
        hlfir_set_map_flags(map, HLFIR_MAP_PRIVATE);
      if (may_not_last(map))
        hlfir_unset(target, "nowait");
    }
  hlfir_list_free(&targets);
}
