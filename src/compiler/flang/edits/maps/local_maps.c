/* Keeps a `target` region from copying variables that it does not need, or that may be gone when it
 * runs.
 *
 * flang maps an array `tofrom` even if the region uses only private copies of it. With `nowait`,
 * the copy back can then overwrite a stack frame that has since been reused. This edit makes such a
 * map copy nothing.
 *
 * A deferred region would also read temporary descriptors and `firstprivate` arrays after they may
 * have been freed or changed. This edit removes `nowait` from such a region, which is safe because
 * a task may always run at once. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

/* Returns the operand segment that holds the construct's private variables, or -1. */
static int private_segment(MlirOperation construct) {
  return hlfir_is(construct, "omp.distribute")            ? 3
         : hlfir_is(construct, "omp.parallel omp.wsloop") ? 4
         : hlfir_is(construct, "omp.teams omp.simd")      ? 5
                                                          : -1;
}

static bool makes_private(MlirOperation module, MlirOperation construct, MlirValue variable) {
  int segment = private_segment(construct);
  for (int i = 0; segment >= 0 && i < hlfir_operand_count(construct, segment); i++)
    if (hlfir_operand(construct, segment, i).ptr == variable.ptr) {
      MlirAttribute symbol = mlirArrayAttrGetElement(hlfir_attribute(construct, "private_syms"), i);
      return !hlfir_is_firstprivate(module, symbol);
    }
  return false;
}

enum use { PRIVATISED = 1, USED = 2 };

/* Returns a set of `enum use` bits. It follows the variable through declarations, and into the
 * descriptors that are made for clauses. A variable with no uses may still be needed for a loop's
 * bounds, which only a device's version of the region computes. */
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

static bool may_be_stale_if_deferred(MlirOperation map) {
  enum { FIRST_PRIVATE = HLFIR_MAP_PRIVATE | HLFIR_MAP_TO };
  return !hlfir_is_by_copy(map) &&
         ((hlfir_map_flags(map) & FIRST_PRIVATE) == FIRST_PRIVATE ||
          hlfir_is(hlfir_definition(hlfir_operand(map, MAP_VARIABLE, 0)), "fir.alloca"));
}

void lt_edit_local_maps(MlirOperation module) {
  struct hlfir_list targets = hlfir_find(module, "omp.target");
  HLFIR_EACH (target, targets)
    for (int i = 0; i < hlfir_operand_count(target, TARGET_MAPS); i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(target, TARGET_MAPS, i));
      MlirValue argument = hlfir_kernel_argument(target, TARGET_MAPS, i);
      bool is_plain = !hlfir_is_by_copy(map) && !hlfir_operand_count(map, MAP_MEMBERS) &&
                      !hlfir_operand_count(map, MAP_POINTER_FIELD) &&
                      !hlfir_has_attribute(map, "mapper_id") &&
                      hlfir_map_declare_target_kind(map) == HLFIR_NOT_DECLARE_TARGET;
      if (is_plain && hlfir_map_flags(map) & HLFIR_MAP_IMPLICIT &&
          uses_of(module, argument) == PRIVATISED)
        hlfir_set_map_flags(map, HLFIR_MAP_PRIVATE);
      if (may_be_stale_if_deferred(map))
        hlfir_remove_attribute(target, "nowait");
    }
  hlfir_list_free(&targets);
}
