/* Runs in place the tasks that flang cannot outline, which is safe because any task may run at
 * once. They are:
 *
 * - each `taskloop` on AMD, on which flang crashes, and there also a `task` that nothing can delay;
 * - a `taskloop` that may count down, whose bounds flang gets wrong;
 * - a `taskloop` in which a private variable other than the first is an allocatable or a pointer,
 *   on which flang crashes.
 *
 * Of such a task only the private variables remain, and this edit creates them from copies of
 * flang's own recipes. A task's body may have several blocks, so it moves into a `taskgroup`. A
 * loop moves into a `simd` of one lane.
 *
 * For any other task in a `target` region, flang generates `depend` and `detach` after it has
 * outlined the region, and uses the host's addresses of mapped variables. So this edit passes each
 * address through a local of the region. */
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/maps.h"

/* The regions of omp.private. */
enum { INITIALISE, COPY, FREE };

/* Inlines a copy of one of the recipe's regions at `place`, and returns the private variable that
 * it yields. */
static MlirValue inline_recipe(struct hlfir_place place, MlirOperation recipe, int region,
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
  MlirValue own = original; /* a string's recipe yields a new address and length */
  if (hlfir_kind_of(mlirValueGetType(original)) == HLFIR_REFERENCE)
    own = hlfir_build_local(place, mlirTypeAttrGetValue(hlfir_attribute(recipe, "type")));
  own = inline_recipe(place, recipe, INITIALISE, original, own);
  own = inline_recipe(place, recipe, COPY, original, own);
  inline_recipe(hlfir_after(task), recipe, FREE, original, own);
  mlirValueReplaceAllUsesOfWith(mlirBlockGetArgument(hlfir_body(task), 0), own);
  mlirBlockEraseArgument(hlfir_body(task), 0);
}

/* A `taskloop` waits for the tasks that its iterations create. */
static void wrap_in_taskgroup(MlirOperation loop) {
  MlirOperation group =
      hlfir_build_with_regions(hlfir_before(loop), "omp.taskgroup", HLFIR_NO_VALUES,
                               "{operandSegmentSizes = array<i32: 0, 0, 0>}", 1);
  mlirOperationMoveBefore(loop, hlfir_build(hlfir_at_start(group), "omp.terminator", HLFIR_NO_TYPE,
                                            HLFIR_NO_VALUES, NULL));
}

static void run_in_place(MlirOperation module, MlirOperation task) {
  bool is_loop = hlfir_is(task, "omp.taskloop");
  int segment = is_loop ? TASKLOOP_PRIVATES : TASK_PRIVATES,
      count = hlfir_operand_count(task, segment);
  if (mlirBlockGetNumArguments(hlfir_body(task)) != count ||
      hlfir_has_attribute(task, "omp.composite"))
    return; /* flang refuses reductions in tasks, and `taskloop simd` */
  for (int i = 0; i < count; i++) {
    MlirAttribute symbol = mlirArrayAttrGetElement(hlfir_attribute(task, "private_syms"), i);
    make_private(task, hlfir_symbol(module, mlirSymbolRefAttrGetRootReference(symbol)),
                 hlfir_operand(task, segment, i));
  }
  MlirOperation group = hlfir_build_with_regions(
      hlfir_before(task), is_loop ? "omp.simd" : "omp.taskgroup", HLFIR_NO_VALUES,
      is_loop ? "{operandSegmentSizes = array<i32: 0, 0, 0, 0, 0, 0, 0>, safelen = 1 : i64}"
              : "{operandSegmentSizes = array<i32: 0, 0, 0>}",
      1);
  mlirRegionTakeBody(mlirOperationGetRegion(group, 0), mlirOperationGetRegion(task, 0));
  if (is_loop && !hlfir_has_attribute(task, "nogroup"))
    wrap_in_taskgroup(group);
  mlirOperationDestroy(task);
}

static bool may_count_down(MlirOperation task) {
  enum { STEP = 2 };
  MlirOperation loop = mlirBlockGetFirstOperation(hlfir_body(task));
  int64_t step;
  return hlfir_is(task, "omp.taskloop") && hlfir_is(loop, "omp.loop_nest") &&
         !(hlfir_is_constant(mlirOperationGetOperand(loop, STEP), &step) && step > 0);
}

static bool has_branching_recipe(MlirOperation module, MlirOperation task) {
  bool found = false;
  for (int i = 1;
       hlfir_is(task, "omp.taskloop") && i < hlfir_operand_count(task, TASKLOOP_PRIVATES); i++) {
    MlirAttribute symbol = mlirArrayAttrGetElement(hlfir_attribute(task, "private_syms"), i);
    MlirOperation recipe = hlfir_symbol(module, mlirSymbolRefAttrGetRootReference(symbol));
    struct hlfir_list branches = hlfir_find(recipe, "fir.if fir.do_loop");
    HLFIR_EACH (branch, branches)
      found |= mlirOperationGetBlock(branch).ptr == hlfir_body(recipe).ptr;
    hlfir_list_free(&branches);
  }
  return found;
}

static void hide_dependences(MlirOperation task) {
  for (int i = 0; i < hlfir_operand_count(task, TASK_DEPENDENCES); i++)
    if (hlfir_kind_of(mlirValueGetType(hlfir_operand(task, TASK_DEPENDENCES, i))) ==
        HLFIR_REFERENCE)
      hlfir_hide_address(task, TASK_DEPENDENCES, i);
  if (hlfir_operand_count(task, TASK_EVENT))
    hlfir_hide_address(task, TASK_EVENT, 0);
}

/* A detached task can delay one that depends on it, and one that is or may be its ancestor. */
static bool may_be_delayed(MlirOperation task) {
  if (!hlfir_is(task, "omp.task"))
    return false;
  struct hlfir_list inner = hlfir_find(task, "omp.task omp.taskwait fir.call fir.dispatch");
  bool found = hlfir_operand_count(task, TASK_DEPENDENCES) || hlfir_operand_count(task, TASK_EVENT);
  HLFIR_EACH (operation, inner)
    found |= operation.ptr != task.ptr;
  hlfir_list_free(&inner);
  return found;
}

/* OpenMP gives a detached task its own copy of the new event's handle. flang shares the variable,
 * or copies it before the event exists. The pass detached_tasks.c replaces this call with the
 * handle. */
static void pass_event(MlirOperation task) {
  MlirValue variable = hlfir_operand(task, TASK_EVENT, 0), own = {0};
  struct hlfir_place before = hlfir_before(task), inside = hlfir_at_start(task);
  MlirType type = hlfir_type(before, "i64");
  MlirValue handle = hlfir_build_call(before, "__lighter_task_event", type, HLFIR_NO_VALUES);
  for (int i = 0; i < hlfir_operand_count(task, TASK_PRIVATES); i++)
    if (hlfir_operand(task, TASK_PRIVATES, i).ptr == variable.ptr)
      own =
          mlirBlockGetArgument(hlfir_body(task), hlfir_operand_count(task, TASK_IN_REDUCTIONS) + i);
  if (!own.ptr) {
    own = hlfir_build_convert(inside, mlirValueGetType(variable), hlfir_build_local(inside, type));
    hlfir_replace_inside(task, variable, own);
  }
  hlfir_build_store(inside, handle, own);
}

void lt_edit_tasks(MlirOperation module) {
  struct hlfir_list tasks = hlfir_find(module, "omp.task omp.taskloop");
  HLFIR_EACH (task, tasks)
    if (hlfir_is(task, "omp.task") && hlfir_operand_count(task, TASK_EVENT))
      pass_event(task);
  HLFIR_EACH (task, tasks)
    if ((hlfir_is_for(module, "amdgcn") && !may_be_delayed(task)) || may_count_down(task) ||
        has_branching_recipe(module, task))
      run_in_place(module, task);
    else if (hlfir_is(task, "omp.task") && hlfir_enclosing(task, "omp.target").ptr)
      hide_dependences(task);
  hlfir_list_free(&tasks);
}
