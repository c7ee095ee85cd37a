/* Runs a `task` or a `taskloop` in place on AMD, for which flang crashes as it outlines one. So
 * does any `taskloop` that may count down, whose bounds flang gets wrong; any task may run at once.
 *
 * A GPU runs each task at once on the thread that makes it, so its dependences are always met. All
 * that is left is its private variables, which are made here by copies of flang's own recipes. A
 * `taskgroup` holds a task's body, since that may have several blocks, and a `simd` of one lane
 * holds a loop. */
#include "compiler/flang/build.h"
#include "compiler/flang/edits.h"

enum { TASK_PRIVATES = 7, TASKLOOP_PRIVATES };
/* The regions of omp.private. */
enum { INITIALISE, COPY, FREE };

/* Puts a copy of the region at `place`, and gives what it yields: the private variable. */
static MlirValue apply(struct hlfir_place place, MlirOperation recipe, int region,
                       MlirValue original, MlirValue own) {
  MlirOperation copy = mlirOperationClone(recipe);
  MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(copy, region));
  if (block.ptr) {
    mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(block, 0), region == FREE ? own : original);
    if (region != FREE)
      mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(block, 1), own);
    MlirOperation at;
    while (!hlfir_is(at = mlirBlockGetFirstOperation(block), "omp.yield"))
      mlirOperationMoveBefore(at, place.before);
    if (mlirOperationGetNumOperands(at))
      own = mlirOperationGetOperand(at, 0);
  }
  mlirOperationDestroy(copy);
  return own;
}

static void make_private(MlirOperation task, MlirOperation recipe, MlirValue original) {
  struct hlfir_place place = hlfir_before(task);
  MlirValue own = original; /* a string's recipe gives a new address and length */
  if (hlfir_kind_of(mlirValueGetType(original)) == HLFIR_REFERENCE)
    own = hlfir_build_local(place, mlirTypeAttrGetValue(hlfir_attribute(recipe, "type")));
  own = apply(place, recipe, INITIALISE, original, own);
  own = apply(place, recipe, COPY, original, own);
  apply(hlfir_after(task), recipe, FREE, original, own);
  mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(hlfir_body(task), 0), own);
  mlirBlockEraseArgument(hlfir_body(task), 0);
}

static void run_in_place(MlirOperation module, MlirOperation task) {
  bool is_loop = hlfir_is(task, "omp.taskloop");
  int list = is_loop ? TASKLOOP_PRIVATES : TASK_PRIVATES, count = hlfir_count(task, list);
  if (mlirBlockGetNumArguments(hlfir_body(task)) != count || hlfir_has(task, "omp.composite"))
    return; /* flang refuses reductions in tasks, and `taskloop simd` */
  for (int i = 0; i < count; i++) {
    MlirAttribute symbol = mlirArrayAttrGetElement(hlfir_attribute(task, "private_syms"), i);
    make_private(task, hlfir_symbol(module, mlirSymbolRefAttrGetRootReference(symbol)),
                 hlfir_operand(task, list, i));
  }
  MlirOperation group = hlfir_build_nest(
      hlfir_before(task), is_loop ? "omp.simd" : "omp.taskgroup", HLFIR_NO_VALUES,
      is_loop ? "{operandSegmentSizes = array<i32: 0, 0, 0, 0, 0, 0, 0>, safelen = 1 : i64}"
              : "{operandSegmentSizes = array<i32: 0, 0, 0>}",
      1);
  mlirRegionTakeBody(mlirOperationGetRegion(group, 0), mlirOperationGetRegion(task, 0));
  mlirOperationDestroy(task);
}

static bool may_count_down(MlirOperation task) {
  enum { STEP = 2 };
  MlirOperation loop = mlirBlockGetFirstOperation(hlfir_body(task));
  int64_t step;
  return hlfir_is(task, "omp.taskloop") && hlfir_is(loop, "omp.loop_nest") &&
         !(hlfir_is_constant(mlirOperationGetOperand(loop, STEP), &step) && step > 0);
}

void lt_edit_tasks(MlirOperation module) {
  struct hlfir_list tasks = hlfir_find(module, "omp.task omp.taskloop");
  HLFIR_EACH (task, tasks)
    if (hlfir_is_for(module, "amdgcn") || may_count_down(task))
      run_in_place(module, task);
  hlfir_list_free(&tasks);
}
