/* Gives the scalars of an offloaded `do concurrent` the meaning that they have in Fortran.
 *
 * flang passes all of them to the kernel by value. So the result of `reduce` is lost, as is a flag
 * that one iteration sets, and the CPU device's threads share what each iteration uses as a
 * temporary. This edit maps a reduction's variable `tofrom`, and gives each iteration its own copy
 * of any other scalar that the loop changes. Fortran defines such a scalar's value after the loop
 * only if exactly one iteration has set it. So stores also go to the original, unless every
 * iteration makes one.
 *
 * For a derived type with allocatable components, flang maps only those components. This edit maps
 * the whole variable. */
#include <string.h>

#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

enum { TOFROM = HLFIR_MAP_IMPLICIT | HLFIR_MAP_TO | HLFIR_MAP_FROM };

/* The maps of a directive carry source names. Those of a `do concurrent` carry flang's mangled
 * names, which start with _Q. */
static bool is_from_do_concurrent(MlirOperation map) {
  MlirStringRef name = hlfir_string_attribute(map, "name");
  return name.length > 2 && !memcmp(name.data, "_Q", 2);
}

static bool is_store_to(MlirOperation user, MlirValue variable) {
  return hlfir_is(user, "hlfir.assign fir.store") &&
         mlirOperationGetOperand(user, 1).ptr == variable.ptr;
}

/* Repeats each store to the copy for the original, unless every iteration stores. Returns whether
 * the stores are repeated. */
static bool store_through(MlirOperation loop, MlirValue copy, MlirValue original) {
  struct hlfir_list users = hlfir_users(copy);
  bool is_always_set = false;
  HLFIR_EACH (user, users)
    is_always_set |=
        is_store_to(user, copy) && mlirBlockEqual(mlirOperationGetBlock(user), hlfir_body(loop));
  HLFIR_EACH (user, users)
    if (!is_always_set && is_store_to(user, copy))
      mlirOperationSetOperand(hlfir_build_copy(hlfir_after(user), user), 1, original);
  hlfir_list_free(&users);
  return !is_always_set;
}

static void edit_scalar(MlirOperation map, MlirOperation declaration, MlirOperation loop) {
  MlirValue variable = mlirOperationGetResult(declaration, 0);
  struct hlfir_list users = hlfir_users(variable);
  bool is_reduced = false, is_local = false;
  HLFIR_EACH (user, users) {
    is_reduced |= hlfir_is(user, "omp.teams");
    is_local |= hlfir_is(user, "omp.parallel omp.distribute omp.wsloop");
  }
  hlfir_list_free(&users);
  if (is_reduced)
    hlfir_map_by_reference(map, TOFROM);
  if (is_reduced || is_local || !hlfir_may_be_written(variable))
    return;
  struct hlfir_place place = hlfir_at_start(loop);
  MlirValue copy = hlfir_build_local(place, hlfir_mapped_type(map));
  hlfir_replace_inside(loop, variable, copy);
  hlfir_replace_inside(loop, mlirOperationGetResult(declaration, 1), copy);
  if (store_through(loop, copy, variable))
    hlfir_map_by_reference(map, TOFROM);
  hlfir_build_store(place, hlfir_build_load(place, variable), copy);
}

void lt_edit_do_concurrent(MlirOperation module) {
  struct hlfir_list loops = hlfir_find(module, "omp.loop_nest");
  HLFIR_EACH (loop, loops) {
    MlirOperation target = hlfir_enclosing(loop, "omp.target");
    for (int i = 0; target.ptr && i < hlfir_operand_count(target, TARGET_MAPS); i++) {
      MlirOperation map = hlfir_definition(hlfir_operand(target, TARGET_MAPS, i));
      MlirOpOperand use = mlirValueGetFirstUse(hlfir_kernel_argument(target, TARGET_MAPS, i));
      if (is_from_do_concurrent(map))
        hlfir_set_attribute_text(map, "partial_map", "false");
      if (is_from_do_concurrent(map) && hlfir_is_by_copy(map) && use.ptr &&
          hlfir_kind_of(hlfir_mapped_type(map)) == HLFIR_OTHER &&
          hlfir_is(mlirOpOperandGetOwner(use), "hlfir.declare"))
        edit_scalar(map, mlirOpOperandGetOwner(use), loop);
    }
  }
  hlfir_list_free(&loops);
}
