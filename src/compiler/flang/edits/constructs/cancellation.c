/* Lowers `cancel` and `cancellation point` in device code, where flang crashes on them.
 *
 * Cancellation is always off on a GPU, so there they are removed. On the CPU device each becomes a
 * call of __lighter_cancellation, and a jump to the end of the region, iteration, section or task.
 * HLFIR has no jump out of a nested operation, so this edit marks both ends of it with calls, and
 * the pass "lighter-cancellation-jumps" makes the branch. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/build.h"
#include "compiler/flang/hlfir/refuse.h"
#include "device/fortran_loops.h"

/* The operations whose end a cancelled thread goes to. */
#define BODIES "omp.parallel omp.loop_nest omp.section omp.task"

static int construct_of(MlirOperation point) {
  const char *name = "cancel_directive";
  return hlfir_attribute_is(point, name, "#omp<cancellationconstructtype parallel>")
             ? LT_CANCEL_PARALLEL
         : hlfir_attribute_is(point, name, "#omp<cancellationconstructtype taskgroup>")
             ? LT_CANCEL_TASKGROUP
             : LT_CANCEL_WORKSHARING;
}

static MlirValue build_request(struct hlfir_place place, MlirValue request, int construct) {
  return hlfir_build_call(place, "__lighter_cancellation", hlfir_type(place, "i32"),
                          HLFIR_VALUES(request, hlfir_build_integer(place, "i32", construct)));
}

static void build_jump(struct hlfir_place place, MlirValue condition, int label) {
  hlfir_build_call(place, "__lighter_jump_if", HLFIR_NO_TYPE,
                   HLFIR_VALUES(condition, hlfir_build_integer(place, "i32", label)));
}

static void build_point(struct hlfir_place place, int construct, int label) {
  MlirValue request = hlfir_build_integer(place, "i32", LT_CANCEL_CHECK);
  build_jump(place, build_request(place, request, construct), label);
}

static void build_begin(struct hlfir_place place, int construct) {
  build_request(place, hlfir_build_integer(place, "i32", LT_CANCEL_BEGIN), construct);
}

/* Marks the end of a body, and returns the label's number. */
static int add_label(MlirOperation body) {
  static int count;
  count++;
  for (MlirBlock block = hlfir_body(body); block.ptr; block = mlirBlockGetNextInRegion(block))
    if (hlfir_is(mlirBlockGetTerminator(block), "omp.terminator omp.yield")) {
      struct hlfir_place place = hlfir_before(mlirBlockGetTerminator(block));
      hlfir_build_call(place, "__lighter_label", HLFIR_NO_TYPE,
                       HLFIR_VALUES(hlfir_build_integer(place, "i32", count)));
      break;
    }
  return count;
}

/* Returns whether this is the first call for the construct. */
static bool mark_cancellable(MlirOperation construct) {
  bool is_first = !hlfir_has_attribute(construct, LT_CANCELLABLE_ATTRIBUTE);
  hlfir_set_attribute_text(construct, LT_CANCELLABLE_ATTRIBUTE, "unit");
  return is_first;
}

/* Each of the region's barriers, explicit or implied, is a cancellation point. */
static void prepare_parallel(MlirOperation parallel) {
  int label = add_label(parallel);
  build_begin(hlfir_at_start(parallel), LT_CANCEL_PARALLEL);
  struct hlfir_list barriers =
      hlfir_find(parallel, "omp.barrier omp.wsloop omp.sections omp.single omp.workshare");
  HLFIR_EACH (barrier, barriers)
    if (hlfir_enclosing(barrier, BODIES " omp.taskgroup").ptr == parallel.ptr)
      build_point(hlfir_after(barrier), LT_CANCEL_PARALLEL, label);
  hlfir_list_free(&barriers);
}

/* No section starts once the construct has been cancelled. */
static void prepare_sections(MlirOperation sections) {
  build_begin(hlfir_before(sections), LT_CANCEL_WORKSHARING);
  struct hlfir_list parts = hlfir_find(sections, "omp.section");
  HLFIR_EACH (section, parts)
    if (mlirOperationGetParentOperation(section).ptr == sections.ptr)
      build_point(hlfir_at_start(section), LT_CANCEL_WORKSHARING, add_label(section));
  hlfir_list_free(&parts);
}

/* A `do` needs only the mark, which schedules.c passes on to the runtime's loop. */
static void prepare_construct(MlirOperation body) {
  MlirOperation construct =
      hlfir_is(body, "omp.loop_nest omp.section") ? mlirOperationGetParentOperation(body) : body;
  if (!mark_cancellable(construct))
    return;
  if (hlfir_is(construct, "omp.parallel"))
    prepare_parallel(construct);
  else if (hlfir_is(construct, "omp.sections"))
    prepare_sections(construct);
}

/* A `cancel` whose condition is false is still a cancellation point. */
static void lower(MlirOperation point) {
  MlirOperation body = hlfir_enclosing(point, BODIES);
  if (!body.ptr) {
    hlfir_refuse(point, "put this directive inside the construct that it cancels");
    return;
  }
  prepare_construct(body);
  struct hlfir_place place = hlfir_before(point);
  MlirValue request = hlfir_build_integer(
      place, "i32", hlfir_is(point, "omp.cancel") ? LT_CANCEL_ACTIVATE : LT_CANCEL_CHECK);
  if (mlirOperationGetNumOperands(point))
    request = hlfir_build_select(place, mlirOperationGetOperand(point, 0), request,
                                 hlfir_build_integer(place, "i32", LT_CANCEL_CHECK));
  build_jump(place, build_request(place, request, construct_of(point)), add_label(body));
}

void lt_edit_cancellation(MlirOperation module) {
  if (!hlfir_is_for_device(module))
    return;
  struct hlfir_list points = hlfir_find(module, "omp.cancel omp.cancellation_point");
  HLFIR_EACH (point, points) {
    if (!hlfir_is_for_gpu(module))
      lower(point);
    mlirOperationDestroy(point);
  }
  hlfir_list_free(&points);
}
