/* Leaves the iteration variable of a `loop` construct with its last value.
 *
 * OpenMP makes the variable `lastprivate`, but flang makes it `private`. This edit computes from
 * the bounds the value that a sequential loop would leave, and stores it after the construct. Every
 * thread that gets there stores the same value. In a `target teams loop` only the host has the
 * bounds. So the host computes the value and passes it to the kernel, but only if the variable is
 * mapped by reference, since otherwise nothing could see the store. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

/* Returns the variable outside the construct whose private copy receives the loop's counter, or
 * null. */
static MlirValue find_original(MlirOperation construct, MlirValue counter) {
  struct hlfir_list users = hlfir_users(counter);
  MlirValue original = {0};
  HLFIR_EACH (user, users) {
    if (hlfir_is(user, "fir.convert")) {
      original = find_original(construct, mlirOperationGetResult(user, 0));
    } else if (hlfir_is(user, "hlfir.assign")) {
      MlirValue copy = hlfir_strip_declares(mlirOperationGetOperand(user, 1));
      if (mlirValueIsABlockArgument(copy) &&
          mlirBlockEqual(mlirBlockArgumentGetOwner(copy), hlfir_body(construct)))
        original = mlirOperationGetOperand(construct, mlirBlockArgumentGetArgNumber(copy));
    }
  }
  hlfir_list_free(&users);
  return original;
}

/* `bounds` holds the loop's first value, its limit and its step. */
static MlirValue build_last_value(struct hlfir_place place, const MlirValue *bounds,
                                  MlirValue variable) {
  MlirValue span = hlfir_build_binary(place, "arith.subi", bounds[1], bounds[0]);
  MlirValue trips = hlfir_build_binary(
      place, "arith.divsi", hlfir_build_binary(place, "arith.addi", span, bounds[2]), bounds[2]);
  MlirValue zero =
      hlfir_build_convert(place, mlirValueGetType(trips), hlfir_build_integer(place, "i64", 0));
  trips = hlfir_build_binary(place, "arith.maxsi", trips, zero);
  MlirValue value = hlfir_build_binary(place, "arith.addi", bounds[0],
                                       hlfir_build_binary(place, "arith.muli", trips, bounds[2]));
  return hlfir_build_convert(place, hlfir_type_inside(mlirValueGetType(variable)), value);
}

static void store_last_value(MlirOperation construct, MlirValue *bounds, MlirValue variable) {
  MlirOperation target = hlfir_enclosing(construct, "omp.target");
  if (!target.ptr || hlfir_kernel_argument_index(target, TARGET_HOST_VALUES, bounds[0]) < 0) {
    struct hlfir_place place = hlfir_after(construct);
    hlfir_build_store(place, build_last_value(place, bounds, variable), variable);
    return;
  }
  int item = hlfir_kernel_argument_index(target, TARGET_MAPS, hlfir_strip_declares(variable));
  if (item < 0 || hlfir_is_by_copy(hlfir_definition(hlfir_operand(target, TARGET_MAPS, item))))
    return;
  for (int i = 0; i < 3; i++)
    bounds[i] = hlfir_operand(target, TARGET_HOST_VALUES,
                              hlfir_kernel_argument_index(target, TARGET_HOST_VALUES, bounds[i]));
  MlirValue value = build_last_value(hlfir_before(target), bounds, variable);
  struct hlfir_place place = hlfir_before(mlirOperationGetParentOperation(construct));
  hlfir_build_store(place, hlfir_pass_to_kernel(target, value, place), variable);
}

void lt_edit_loop_variables(MlirOperation module) {
  struct hlfir_list constructs = hlfir_find(module, "omp.loop");
  HLFIR_EACH (construct, constructs) {
    MlirOperation nest = mlirBlockGetFirstOperation(hlfir_body(construct));
    intptr_t depth = mlirOperationGetNumOperands(nest) / 3;
    for (intptr_t i = 0; i < depth; i++) {
      MlirValue variable = find_original(construct, mlirBlockGetArgument(hlfir_body(nest), i));
      MlirValue bounds[] = {mlirOperationGetOperand(nest, i),
                            mlirOperationGetOperand(nest, depth + i),
                            mlirOperationGetOperand(nest, 2 * depth + i)};
      if (variable.ptr)
        store_last_value(construct, bounds, variable);
    }
  }
  hlfir_list_free(&constructs);
}
