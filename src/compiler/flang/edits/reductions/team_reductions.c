/* Makes a GPU's teams combine their reductions once, at the end of `teams`.
 *
 * If only one `distribute` uses the reduction's variables, flang combines them across teams after
 * each `distribute` in the construct, however often that runs. A launch has a buffer for only one
 * such reduction, so the later ones are lost. This edit adds a `flush` of one variable outside the
 * loops. That use makes flang reduce at the end of `teams`, and a `flush` changes no result. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/build.h"

enum { TEAMS_REDUCTIONS = 6 };

static bool distributes_once(MlirOperation teams) {
  struct hlfir_list loops = hlfir_find(teams, "omp.distribute");
  MlirOperation parent = loops.count == 1 ? mlirOperationGetParentOperation(loops.items[0]) : teams;
  if (hlfir_is(parent, "omp.parallel"))
    parent = mlirOperationGetParentOperation(parent);
  bool is_once = loops.count <= 1 && mlirOperationEqual(parent, teams) &&
                 !mlirBlockGetNextInRegion(hlfir_body(teams)).ptr;
  hlfir_list_free(&loops);
  return is_once;
}

void lt_edit_team_reductions(MlirOperation module) {
  if (!hlfir_is_for_gpu(module))
    return;
  struct hlfir_list constructs = hlfir_find(module, "omp.teams");
  HLFIR_EACH (teams, constructs)
    if (hlfir_operand_count(teams, TEAMS_REDUCTIONS) && !distributes_once(teams)) {
      MlirBlock body = hlfir_body(teams);
      MlirValue variable = mlirBlockGetArgument(body, mlirBlockGetNumArguments(body) - 1);
      hlfir_build(hlfir_at_start(teams), "omp.flush", HLFIR_NO_TYPE, HLFIR_VALUES(variable), NULL);
    }
  hlfir_list_free(&constructs);
}
