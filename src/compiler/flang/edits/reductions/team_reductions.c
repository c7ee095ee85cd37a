/* Makes a GPU's teams combine their reductions once, at the end of `teams`.
 *
 * If only one `distribute` uses the variables, flang combines them after each `distribute` of the
 * construct, however often that runs. A launch has room for one such reduction, so the later ones
 * are lost. Here a `flush`, which changes no result, uses a variable outside any loop. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/build.h"

enum { TEAMS_REDUCTIONS = 6 };

static bool distributes_once(MlirOperation teams) {
  struct hlfir_list loops = hlfir_find(teams, "omp.distribute");
  MlirOperation holder = loops.count == 1 ? mlirOperationGetParentOperation(loops.items[0]) : teams;
  if (hlfir_is(holder, "omp.parallel"))
    holder = mlirOperationGetParentOperation(holder);
  bool is_once = loops.count <= 1 && mlirOperationEqual(holder, teams) &&
                 !mlirBlockGetNextInRegion(hlfir_body(teams)).ptr;
  hlfir_list_free(&loops);
  return is_once;
}

void lt_edit_team_reductions(MlirOperation module) {
  if (!hlfir_is_for_gpu(module))
    return;
  struct hlfir_list constructs = hlfir_find(module, "omp.teams");
  HLFIR_EACH (teams, constructs)
    if (hlfir_count(teams, TEAMS_REDUCTIONS) && !distributes_once(teams)) {
      MlirBlock body = hlfir_body(teams);
      MlirValue variable = mlirBlockGetArgument(body, mlirBlockGetNumArguments(body) - 1);
      hlfir_build(hlfir_at_start(teams), "omp.flush", HLFIR_NO_TYPE, HLFIR_VALUES(variable), NULL);
    }
  hlfir_list_free(&constructs);
}
