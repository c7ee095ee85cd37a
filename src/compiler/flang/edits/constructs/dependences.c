/* Implements `depend` and `nowait` on `target update`, `target enter data` and `target exit data`.
 *
 * flang cannot translate `depend` on these directives. OpenMP defines each of them as a task that
 * has the dependences and is deferred only with `nowait`, so this edit moves the directive into
 * such a task. A directive is never deferred if it would read a temporary descriptor on the stack.
 * That is safe because a task may always run at once. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

static bool uses_temporary(MlirOperation motion) {
  for (int i = 0; i < hlfir_operand_count(motion, MOTION_MAPS); i++) {
    MlirOperation map = hlfir_definition(hlfir_operand(motion, MOTION_MAPS, i));
    if (hlfir_is(hlfir_definition(hlfir_operand(map, MAP_VARIABLE, 0)), "fir.alloca"))
      return true;
  }
  return false;
}

static void move_into_task(MlirOperation motion) {
  struct hlfir_place place = hlfir_before(motion);
  MlirValue never = hlfir_build_integer(place, "i1", 0);
  MlirOperation task =
      hlfir_build_with_regions(place, "omp.task", HLFIR_NO_VALUES,
                               "{operandSegmentSizes = array<i32: 0, 0, 0, 0, 0, 0, 0, 0, 0>}", 1);
  for (int i = 0; i < hlfir_operand_count(motion, MOTION_DEPENDENCES); i++)
    hlfir_append_operand(task, TASK_DEPENDENCES, hlfir_operand(motion, MOTION_DEPENDENCES, i));
  hlfir_set_attribute(task, "depend_kinds", hlfir_attribute(motion, "depend_kinds"));
  if (!hlfir_has_attribute(motion, "nowait") || uses_temporary(motion))
    hlfir_append_operand(task, TASK_IF, never);
  hlfir_clear_segment(motion, MOTION_DEPENDENCES);
  hlfir_remove_attribute(motion, "depend_kinds");
  hlfir_remove_attribute(motion, "nowait");
  mlirOperationMoveBefore(motion, hlfir_build(hlfir_at_start(task), "omp.terminator", HLFIR_NO_TYPE,
                                              HLFIR_NO_VALUES, NULL));
}

void lt_edit_dependences(MlirOperation module) {
  struct hlfir_list motions = hlfir_find(module, HLFIR_MOTIONS);
  HLFIR_EACH (motion, motions)
    if (hlfir_operand_count(motion, MOTION_DEPENDENCES))
      move_into_task(motion);
    else if (uses_temporary(motion))
      hlfir_remove_attribute(motion, "nowait");
  hlfir_list_free(&motions);
}
