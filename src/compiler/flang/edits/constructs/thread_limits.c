/* Passes the `thread_limit` of a combined `target teams` to the launch.
 *
 * Before OpenMP 5.1, flang evaluates the limit inside the region, which is too late, and drops it
 * unless it is a constant. This edit evaluates the limit on the host from the host's own variables,
 * and puts it in a `thread_limit` clause on `target`, which limits the same threads. If the
 * construct also has `num_teams`, the host's module no longer holds the expression. So in a
 * device's module the edit also caps the `num_threads` of the region's `parallel` constructs. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

enum { TEAMS_THREAD_LIMIT = 7, PARALLEL_THREADS = 3 };

/* Recomputes a value from inside the region at `place`, on the host. Returns null if that cannot be
 * done. */
static MlirValue build_on_host(struct hlfir_place place, MlirOperation target, MlirValue value) {
  MlirOperation definition = hlfir_definition(value);
  if (!definition.ptr) {
    int index = hlfir_kernel_argument_index(target, TARGET_MAPS, value);
    return index < 0 ? (MlirValue){0}
                     : hlfir_operand(hlfir_definition(hlfir_operand(target, TARGET_MAPS, index)),
                                     MAP_VARIABLE, 0);
  }
  if (mlirOperationGetNumRegions(definition) || hlfir_is(definition, "fir.alloca"))
    return (MlirValue){0};
  MlirOperation copy = hlfir_build_copy(place, definition);
  for (intptr_t i = 0; i < mlirOperationGetNumOperands(copy); i++) {
    MlirValue operand = build_on_host(hlfir_before(copy), target, mlirOperationGetOperand(copy, i));
    if (!operand.ptr) {
      mlirOperationDestroy(copy);
      return operand;
    }
    mlirOperationSetOperand(copy, i, operand);
  }
  return mlirOperationGetResult(copy, mlirOpResultGetResultNumber(value));
}

static void limit_regions(MlirOperation teams, MlirValue limit) {
  struct hlfir_list regions = hlfir_find(teams, "omp.parallel");
  HLFIR_EACH (region, regions) {
    struct hlfir_place place = hlfir_before(region);
    MlirValue asked = hlfir_operand(region, PARALLEL_THREADS, 0);
    if (asked.ptr)
      hlfir_set_operand(
          region, PARALLEL_THREADS, 0,
          hlfir_build_binary(place, "arith.minsi", asked,
                             hlfir_build_convert(place, mlirValueGetType(asked), limit)));
    else
      hlfir_append_operand(region, PARALLEL_THREADS, limit);
  }
  hlfir_list_free(&regions);
}

void lt_edit_thread_limits(MlirOperation module) {
  struct hlfir_list constructs = hlfir_find(module, "omp.teams");
  HLFIR_EACH (teams, constructs) {
    MlirOperation target = hlfir_enclosing(teams, "omp.target");
    MlirValue limit = hlfir_operand(teams, TEAMS_THREAD_LIMIT, 0);
    int64_t constant;
    if (!target.ptr || !limit.ptr || !hlfir_definition(limit).ptr ||
        hlfir_is_constant(limit, &constant) || hlfir_operand_count(target, TARGET_THREAD_LIMIT))
      continue;
    if (hlfir_is_for_device(module)) {
      limit_regions(teams, limit);
      continue;
    }
    limit = build_on_host(hlfir_before(target), target, limit);
    if (limit.ptr)
      hlfir_append_operand(target, TARGET_THREAD_LIMIT, limit);
  }
  hlfir_list_free(&constructs);
}
