/* Lets `teams loop` reduce an array.
 *
 * flang moves the reduction from the loop to `teams`, but leaves the array's descriptor inside the
 * construct, which fails its own verifier. This edit moves the descriptor before `teams`. That is
 * safe because it depends only on values from outside, and nothing else uses it. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/operations.h"

enum { LOOP_REDUCTIONS = 1 }; /* an operand segment of omp.loop */

static bool can_move_out(MlirValue value, MlirOperation teams) {
  if (!hlfir_is_inside(value, teams))
    return true;
  MlirOperation definition = hlfir_definition(value);
  if (!definition.ptr || mlirOperationGetNumRegions(definition))
    return false;
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(definition); i++)
    if (!can_move_out(mlirOperationGetOperand(definition, i), teams))
      return false;
  return true;
}

/* Moves the operation before `teams`, together with the operations that compute its operands. */
static void move_out(MlirOperation operation, MlirOperation teams) {
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(operation); i++)
    if (hlfir_is_inside(mlirOperationGetOperand(operation, i), teams))
      move_out(hlfir_definition(mlirOperationGetOperand(operation, i)), teams);
  mlirOperationMoveBefore(operation, teams);
}

/* A descriptor that was made for the clause has a store and the loop as its only users. */
static void move_descriptor(MlirValue address, MlirOperation teams) {
  if (!hlfir_is(hlfir_definition(address), "fir.alloca") || !hlfir_is_inside(address, teams))
    return;
  struct hlfir_list users = hlfir_users(address);
  HLFIR_EACH (user, users)
    if (users.count == 2 && hlfir_is(user, "fir.store") &&
        can_move_out(mlirOperationGetOperand(user, 0), teams))
      move_out(user, teams);
  hlfir_list_free(&users);
}

void lt_edit_loop_reductions(MlirOperation module) {
  struct hlfir_list loops = hlfir_find(module, "omp.loop");
  HLFIR_EACH (loop, loops) {
    MlirOperation teams = mlirOperationGetParentOperation(loop);
    if (!hlfir_is(teams, "omp.teams"))
      continue;
    for (int i = 0; i < hlfir_operand_count(loop, LOOP_REDUCTIONS); i++)
      move_descriptor(hlfir_operand(loop, LOOP_REDUCTIONS, i), teams);
  }
  hlfir_list_free(&loops);
}
