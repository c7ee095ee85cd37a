/* Passes a `thread_limit` on `teams` to the launch.
 *
 * The host works out the value, and flang then drops it unless it is a constant. It does keep one
 * on `target`, which limits the same threads, so here that gets the clause too. */
#include "compiler/flang/edits.h"
#include "compiler/flang/maps.h"

enum { TEAMS_THREAD_LIMIT = 7 };

void lt_edit_thread_limits(MlirOperation module) {
  struct hlfir_list constructs = hlfir_find(module, "omp.teams");
  HLFIR_EACH (teams, constructs) {
    MlirOperation target = hlfir_enclosing(teams, "omp.target");
    MlirValue limit = hlfir_operand(teams, TEAMS_THREAD_LIMIT, 0);
    int index = target.ptr && limit.ptr
                    ? hlfir_kernel_argument_index(target, TARGET_HOST_VALUES, limit)
                    : -1;
    if (index >= 0 && !hlfir_count(target, TARGET_THREAD_LIMIT))
      hlfir_append_operand(target, TARGET_THREAD_LIMIT,
                           hlfir_operand(target, TARGET_HOST_VALUES, index));
  }
  hlfir_list_free(&constructs);
}
