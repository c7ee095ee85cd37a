/* Lets the lanes of an AMD wavefront into a `critical` construct one at a time.
 *
 * The lanes run in lockstep, so the lane that holds the lock could not proceed while another lane
 * waits for it. This edit wraps the construct in a loop over the lane numbers, and each lane enters
 * the construct in its own iteration. The lock still keeps other wavefronts out. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/build.h"

enum { MAX_LANES = 64 };

static void serialise_lanes(MlirOperation critical) {
  struct hlfir_place place = hlfir_before(critical);
  MlirType integer = hlfir_type(place, "i32");
  MlirValue turn;
  place = hlfir_build_loop(place, hlfir_build_integer(place, "index", 0),
                           hlfir_build_integer(place, "index", MAX_LANES - 1), &turn);
  MlirValue is_mine = hlfir_build_call(place, "__lighter_begin_turn", integer,
                                       HLFIR_VALUES(hlfir_build_convert(place, integer, turn)));
  struct hlfir_place inside =
      hlfir_build_if(place, hlfir_build_compare(place, is_mine, HLFIR_UNEQUAL,
                                                hlfir_build_integer(place, "i32", 0)));
  mlirOperationMoveBefore(critical, inside.before);
  hlfir_build_call(place, "__lighter_end_turn", HLFIR_NO_TYPE, HLFIR_NO_VALUES);
}

void lt_edit_critical(MlirOperation module) {
  if (!hlfir_is_for(module, "amdgcn"))
    return;
  struct hlfir_list constructs = hlfir_find(module, "omp.critical");
  HLFIR_EACH (critical, constructs)
    serialise_lanes(critical);
  hlfir_list_free(&constructs);
}
