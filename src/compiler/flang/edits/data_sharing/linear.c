/* Implements `linear` on `do` and `do simd`, where flang crashes or loses the last value.
 *
 * This edit removes the clause. Every thread reads the variable before the loop, and a barrier
 * waits until all have. Each iteration gets a local copy that starts at that value plus the step
 * times the iteration's number. The last iteration stores its copy back. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"
#include "compiler/flang/hlfir/refuse.h"

enum { VARIABLES = 2, STEPS = 3 }; /* operand segments of omp.wsloop and of omp.simd */

/* The numbers of the loop nest's current and last iterations, counted from 0. */
struct position {
  MlirValue current, last;
};

static MlirValue build_steps_between(struct hlfir_place place, MlirValue first, MlirValue value,
                                     MlirValue step) {
  MlirValue span = hlfir_build_binary(place, "arith.subi", value, first);
  return hlfir_build_convert(place, hlfir_type(place, "i64"),
                             hlfir_build_binary(place, "arith.divsi", span, step));
}

static struct position build_position(struct hlfir_place place, MlirOperation nest) {
  MlirValue zero = hlfir_build_integer(place, "i64", 0), one = hlfir_build_integer(place, "i64", 1);
  struct position position = {zero, zero};
  intptr_t depth = mlirOperationGetNumOperands(nest) / 3;
  for (intptr_t i = 0; i < depth; i++) {
    MlirValue first = mlirOperationGetOperand(nest, i);
    MlirValue step = mlirOperationGetOperand(nest, 2 * depth + i);
    MlirValue current =
        build_steps_between(place, first, mlirBlockGetArgument(hlfir_body(nest), i), step);
    MlirValue last =
        build_steps_between(place, first, mlirOperationGetOperand(nest, depth + i), step);
    MlirValue trips = hlfir_build_binary(place, "arith.addi", last, one);
    position.current = hlfir_build_binary(
        place, "arith.addi", hlfir_build_binary(place, "arith.muli", position.current, trips),
        current);
    position.last = hlfir_build_binary(
        place, "arith.addi", hlfir_build_binary(place, "arith.muli", position.last, trips), last);
  }
  return position;
}

static void use_local(MlirOperation nest, MlirValue variable, MlirValue local) {
  MlirOperation declaration = hlfir_definition(variable);
  hlfir_replace_inside(nest, variable, local);
  if (hlfir_is(declaration, "hlfir.declare"))
    hlfir_replace_inside(nest, mlirOperationGetResult(declaration, 1), local);
}

static void store_back(MlirOperation nest, MlirValue is_last, MlirValue local, MlirValue variable) {
  struct hlfir_list ends = hlfir_find(nest, "omp.yield");
  HLFIR_EACH (end, ends)
    if (mlirOperationEqual(mlirOperationGetParentOperation(end), nest)) {
      struct hlfir_place place = hlfir_build_if(hlfir_before(end), is_last);
      hlfir_build_store(place, hlfir_build_load(place, local), variable);
    }
  hlfir_list_free(&ends);
}

static void lower(MlirOperation loop, MlirOperation nest, MlirValue variable, MlirValue step) {
  MlirType type = hlfir_type_inside(mlirValueGetType(variable));
  MlirValue start = hlfir_build_load(hlfir_before(loop), variable);
  MlirValue local = hlfir_build_local(hlfir_before(loop), type);
  use_local(nest, variable, local);
  struct hlfir_place place = hlfir_at_start(nest);
  struct position position = build_position(place, nest);
  MlirValue offset = hlfir_build_binary(place, "arith.muli", hlfir_build_convert(place, type, step),
                                        hlfir_build_convert(place, type, position.current));
  hlfir_build_store(place, hlfir_build_binary(place, "arith.addi", start, offset), local);
  store_back(nest, hlfir_build_compare(place, position.current, HLFIR_EQUAL, position.last), local,
             variable);
}

static void edit(MlirOperation loop) {
  MlirOperation owner = loop, nest = mlirBlockGetFirstOperation(hlfir_body(loop));
  if (hlfir_is(nest, "omp.simd")) {
    owner = nest;
    nest = mlirBlockGetFirstOperation(hlfir_body(owner));
  }
  /* With `distribute`, only the loop's own variable may be linear. */
  if (!hlfir_operand_count(owner, VARIABLES) ||
      hlfir_is(mlirOperationGetParentOperation(loop), "omp.distribute"))
    return;
  while (hlfir_operand_count(owner, VARIABLES)) {
    MlirValue variable = hlfir_operand(owner, VARIABLES, 0), step = hlfir_operand(owner, STEPS, 0);
    hlfir_remove_operand(owner, VARIABLES, 0);
    hlfir_remove_operand(owner, STEPS, 0);
    if (mlirTypeIsAInteger(hlfir_type_inside(mlirValueGetType(variable))))
      lower(loop, nest, variable, step);
    else
      hlfir_refuse(
          loop, "flang 22 cannot make an allocatable or a pointer `linear`; use a plain integer");
  }
  hlfir_remove_attribute(owner, "linear_var_types");
  hlfir_build(hlfir_before(loop), "omp.barrier", HLFIR_NO_TYPE, HLFIR_NO_VALUES, NULL);
}

void lt_edit_linear(MlirOperation module) {
  struct hlfir_list loops = hlfir_find(module, "omp.wsloop");
  HLFIR_EACH (loop, loops)
    edit(loop);
  hlfir_list_free(&loops);
}
