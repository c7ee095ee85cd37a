/* Records the clauses of each loop in device code, so that they reach the runtime.
 *
 * In device code flang passes a loop's body to the runtime, and drops `schedule`, `dist_schedule`,
 * `ordered` and `nowait`. This edit starts the body of each loop that has one of those clauses with
 * a call of __lighter_loop_clauses. The pass "lighter-loop-clauses" moves that call's arguments to
 * the call of the runtime. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/build.h"
#include "device/fortran_loops.h"

enum { DO_CHUNK = 6, DISTRIBUTE_CHUNK = 2 };

static bool has_schedule(MlirOperation loop, const char *kind) {
  return hlfir_attribute_is(loop, "schedule_kind", kind);
}

static unsigned clauses_of_do(MlirOperation loop) {
  unsigned schedule = has_schedule(loop, "#omp<schedulekind static>")    ? LT_LOOP_STATIC
                      : has_schedule(loop, "#omp<schedulekind dynamic>") ? LT_LOOP_DYNAMIC
                      : has_schedule(loop, "#omp<schedulekind guided>")  ? LT_LOOP_GUIDED
                      : has_schedule(loop, "#omp<schedulekind runtime>") ? LT_LOOP_RUNTIME
                                                                         : 0;
  return schedule | (hlfir_has_attribute(loop, "nowait") ? LT_LOOP_NOWAIT : 0) |
         (hlfir_has_attribute(loop, "ordered") ? LT_LOOP_ORDERED : 0) |
         (hlfir_has_attribute(loop, LT_CANCELLABLE_ATTRIBUTE) ? LT_LOOP_CANCELLABLE : 0);
}

static MlirValue build_chunk(struct hlfir_place place, MlirOperation loop, int segment) {
  return loop.ptr && hlfir_operand_count(loop, segment)
             ? hlfir_build_convert(place, hlfir_type(place, "i64"), hlfir_operand(loop, segment, 0))
             : hlfir_build_integer(place, "i64", 0);
}

/* `distribute` or `loop` may be null. */
static void record_clauses(MlirOperation nest, MlirOperation distribute, MlirOperation loop) {
  unsigned clauses = loop.ptr ? clauses_of_do(loop) : 0;
  if (distribute.ptr && hlfir_has_attribute(distribute, "dist_schedule_static"))
    clauses |= LT_LOOP_STATIC_TEAMS;
  if (!clauses)
    return;
  struct hlfir_place place = hlfir_before(distribute.ptr ? distribute : loop);
  hlfir_build_call(hlfir_at_start(nest), "__lighter_loop_clauses", HLFIR_NO_TYPE,
                   HLFIR_VALUES(hlfir_build_integer(place, "i8", (int8_t)clauses),
                                build_chunk(place, distribute, DISTRIBUTE_CHUNK),
                                build_chunk(place, loop, DO_CHUNK)));
}

void lt_edit_schedules(MlirOperation module) {
  if (!hlfir_is_for_device(module))
    return;
  struct hlfir_list nests = hlfir_find(module, "omp.loop_nest");
  HLFIR_EACH (nest, nests) {
    MlirOperation distribute = {0}, loop = {0};
    for (MlirOperation construct = mlirOperationGetParentOperation(nest);
         hlfir_is(construct, "omp.simd omp.wsloop omp.distribute");
         construct = mlirOperationGetParentOperation(construct))
      if (hlfir_is(construct, "omp.wsloop"))
        loop = construct;
      else if (hlfir_is(construct, "omp.distribute"))
        distribute = construct;
    record_clauses(nest, distribute, loop);
  }
  hlfir_list_free(&nests);
}
