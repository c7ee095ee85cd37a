/* Makes the kernels that use `detach` wait for their tasks.
 *
 * In other kernels each task is complete as soon as it has been submitted, so nothing keeps track
 * of tasks or waits for them. In a kernel that makes or fulfils an event, this pass redirects the
 * calls that concern tasks to the runtime's deferred_tasks.c. Wherever OpenMP waits for tasks, it
 * adds
 *
 *     while (!__lighter_poll_tasks(what to wait for, __lighter_yield()));
 *
 * The yield lets the lanes of an AMD wavefront take turns. The runtime's collectives run no tasks
 * while they wait, so a thread enters one only once all threads have come to it.
 *
 * A changed function works only in a changed kernel. So a kernel that shares one is changed too. */
#include "compiler/passes/passes.h"
#include "compiler/passes/teams/call_graph.h"
#include "device/fortran_loops.h"
#include "device/passes.h"

enum { THREAD = 1, TASK, SUBMIT_DEPENDENCES }; /* arguments of the calls that submit a task */
enum { WAIT_DEPENDENCES = 2, IS_NOWAIT = 6 };  /* of those that wait for dependences */
enum { BODY = 5 };                             /* of __kmpc_omp_task_alloc */
enum { DEPENDENCE_ARGUMENTS = 4 };

/* The call that is being rewritten. */
struct site {
  LLVMValueRef call;
  LLVMContextRef context;
};

static LLVMValueRef number(struct site site, uint64_t value) {
  return LLVMConstInt(LLVMInt32TypeInContext(site.context), value, false);
}

static LLVMValueRef call_before(LLVMValueRef place, const char *name, bool has_result,
                                LLVMValueRef *arguments, unsigned count) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(place));
  LLVMBuilderRef builder = ir_builder_before(place);
  LLVMValueRef call = ir_build_call(
      builder, name, has_result ? LLVMInt32TypeInContext(context) : LLVMVoidTypeInContext(context),
      arguments, count);
  LLVMDisposeBuilder(builder);
  return call;
}

static void erase(LLVMValueRef call) {
  if (LLVMGetFirstUse(call))
    LLVMReplaceAllUsesWith(call, LLVMConstNull(LLVMTypeOf(call)));
  LLVMInstructionEraseFromParent(call);
}

static bool waits_for_dependences(LLVMValueRef call) {
  return ir_is_call_of(call, "__kmpc_omp_wait_deps") ||
         ir_is_call_of(call, "__kmpc_omp_taskwait_deps_51");
}

/* Copies the dependences that `call` passes, or empty lists if it has none or is null. */
static void get_dependences(struct site site, LLVMValueRef call, LLVMValueRef *out) {
  unsigned first = !call                                              ? 0
                   : waits_for_dependences(call)                      ? WAIT_DEPENDENCES
                   : ir_is_call_of(call, "__kmpc_omp_task_with_deps") ? SUBMIT_DEPENDENCES
                                                                      : 0;
  LLVMValueRef null = LLVMConstNull(LLVMPointerTypeInContext(site.context, IR_GENERIC_SPACE));
  for (unsigned i = 0; i < DEPENDENCE_ARGUMENTS; i++)
    out[i] = first ? LLVMGetOperand(call, first + i) : i % 2 ? null : number(site, 0);
}

/* Adds the polling loop before the site's call. */
static void add_wait(struct site site, enum lt_task_wait wait) {
  LLVMValueRef yield = call_before(site.call, "__lighter_yield", true, NULL, 0);
  LLVMValueRef arguments[2 + DEPENDENCE_ARGUMENTS] = {number(site, wait), yield};
  get_dependences(site, site.call, arguments + 2);
  LLVMValueRef poll =
      call_before(site.call, "__lighter_poll_tasks", true, arguments, 2 + DEPENDENCE_ARGUMENTS);
  LLVMBuilderRef builder = ir_builder_before(site.call);
  LLVMBasicBlockRef before, loop;
  ir_split_block(yield, &before);
  LLVMBasicBlockRef after = ir_split_block(site.call, &loop);
  LLVMPositionBuilderAtEnd(builder, before);
  LLVMBuildBr(builder, loop);
  LLVMPositionBuilderAtEnd(builder, loop);
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, poll, ""), loop, after);
  LLVMDisposeBuilder(builder);
}

static void build_body_call(LLVMBuilderRef builder, struct site site) {
  LLVMValueRef task = LLVMGetOperand(site.call, TASK);
  LLVMValueRef body = ir_is_call_of(task, "__kmpc_omp_task_alloc")
                          ? LLVMIsAFunction(LLVMGetOperand(task, BODY))
                          : NULL;
  if (!body || LLVMCountParams(body) > 2) {
    ir_build_call(builder, "__lighter_run_task_part", LLVMVoidTypeInContext(site.context), &task,
                  1);
    return;
  }
  /* flang leaves out the second parameter if the task has no variables. */
  LLVMValueRef arguments[] = {LLVMGetOperand(site.call, THREAD), task};
  LLVMValueRef call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(body), body, arguments,
                                     LLVMCountParams(body), "");
  LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(body));
}

/* Replaces the site's call with: if (must_run) do body(task); while (end_task_part(task)); */
static void replace_with_body(struct site site, LLVMValueRef must_run) {
  LLVMValueRef task = LLVMGetOperand(site.call, TASK);
  LLVMBuilderRef builder = ir_builder_before(site.call);
  LLVMBasicBlockRef before, after = ir_split_block(site.call, &before);
  LLVMBasicBlockRef loop = LLVMInsertBasicBlockInContext(site.context, after, "task");
  LLVMPositionBuilderAtEnd(builder, before);
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, must_run, ""), after, loop);
  LLVMPositionBuilderAtEnd(builder, loop);
  build_body_call(builder, site);
  LLVMValueRef has_more =
      ir_build_call(builder, "__lighter_end_task_part", LLVMTypeOf(must_run), &task, 1);
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, has_more, ""), after, loop);
  LLVMDisposeBuilder(builder);
  erase(site.call);
}

static void rewrite_submit(struct site site) {
  if (LLVMGetNumArgOperands(site.call) > SUBMIT_DEPENDENCES)
    add_wait(site, LT_WAIT_DEPENDENCES_IF_FINAL);
  LLVMValueRef arguments[1 + DEPENDENCE_ARGUMENTS] = {LLVMGetOperand(site.call, TASK)};
  get_dependences(site, site.call, arguments + 1);
  replace_with_body(site, call_before(site.call, "__lighter_submit_task", true, arguments,
                                      1 + DEPENDENCE_ARGUMENTS));
}

/* The compilers pass an undeferred task's dependences only to the wait just before it. With
 * `detach`, later tasks need them too. */
static void rewrite_undeferred_begin(struct site site) {
  LLVMValueRef wait = site.call;
  do
    wait = LLVMGetPreviousInstruction(wait);
  while (wait && (!LLVMIsACallInst(wait) || ir_is_hint(wait)));
  LLVMValueRef arguments[1 + DEPENDENCE_ARGUMENTS] = {LLVMGetOperand(site.call, TASK)};
  get_dependences(site, wait && waits_for_dependences(wait) ? wait : NULL, arguments + 1);
  call_before(site.call, "__lighter_begin_undeferred_task", false, arguments,
              1 + DEPENDENCE_ARGUMENTS);
  erase(site.call);
}

static void rewrite_undeferred_end(struct site site) {
  LLVMValueRef task = LLVMGetOperand(site.call, TASK);
  replace_with_body(site, call_before(site.call, "__lighter_end_task_part", true, &task, 1));
}

static void rewrite_dependence_wait(struct site site) {
  if (LLVMGetNumArgOperands(site.call) > IS_NOWAIT &&
      LLVMGetOperand(site.call, IS_NOWAIT) == number(site, 1)) {
    LLVMValueRef arguments[DEPENDENCE_ARGUMENTS];
    get_dependences(site, site.call, arguments);
    call_before(site.call, "__lighter_submit_empty_task", false, arguments, DEPENDENCE_ARGUMENTS);
  } else {
    add_wait(site, LT_WAIT_DEPENDENCES);
  }
  erase(site.call);
}

/* The compilers put a `taskgroup` around the call themselves. */
static void rewrite_taskloop(struct site site) {
  enum { LOWER = 4, UPPER, STEP, DIVISION = 8, AMOUNT, IS_STRICT };
  LLVMValueRef call = site.call;
  unsigned copier = LLVMGetNumArgOperands(call) - 1;
  LLVMValueRef arguments[] = {LLVMGetOperand(call, TASK),
                              LLVMGetOperand(call, LOWER),
                              LLVMGetOperand(call, UPPER),
                              LLVMGetOperand(call, STEP),
                              LLVMGetOperand(call, DIVISION),
                              LLVMGetOperand(call, AMOUNT),
                              copier > IS_STRICT ? LLVMGetOperand(call, IS_STRICT)
                                                 : number(site, 0),
                              LLVMGetOperand(call, copier)};
  call_before(call, "__lighter_taskloop", false, arguments, sizeof arguments / sizeof *arguments);
  erase(call);
}

static void rewrite_taskwait(struct site site) { add_wait(site, LT_WAIT_CHILDREN); }
static void rewrite_taskyield(struct site site) { add_wait(site, LT_WAIT_NOTHING); }
static void rewrite_group_end(struct site site) { add_wait(site, LT_WAIT_GROUP); }
static void rewrite_collective(struct site site) { add_wait(site, LT_WAIT_THREADS); }

static void rewrite_group_begin(struct site site) {
  call_before(site.call, "__lighter_begin_taskgroup", false, NULL, 0);
}

static void rewrite_barrier(struct site site) {
  add_wait(site, LT_WAIT_ALL);
  add_wait(site, LT_WAIT_THREADS);
}

/* flang leaves the barrier after a `do` to the runtime. It becomes a call of its own. */
static void rewrite_fortran_loop(struct site site) {
  unsigned last = LLVMGetNumArgOperands(site.call) - 1;
  LLVMValueRef clauses = LLVMIsAConstantInt(LLVMGetOperand(site.call, last));
  uint64_t bits = clauses ? LLVMConstIntGetZExtValue(clauses) : LT_LOOP_NOWAIT;
  if (bits & LT_LOOP_ORDERED || (bits & LT_LOOP_SCHEDULE) > LT_LOOP_STATIC)
    rewrite_collective(site);
  if (bits & LT_LOOP_NOWAIT)
    return;
  LLVMSetOperand(site.call, last, LLVMConstInt(LLVMTypeOf(clauses), bits | LT_LOOP_NOWAIT, false));
  LLVMValueRef arguments[] = {LLVMGetOperand(site.call, 0), number(site, 0)};
  site.call = call_before(LLVMGetNextInstruction(site.call), "__kmpc_barrier", false, arguments, 2);
  rewrite_barrier(site);
}

static void rewrite_region_call(struct site site) {
  call_before(site.call, "__lighter_suspend_tasks", false, NULL, 0);
  call_before(LLVMGetNextInstruction(site.call), "__lighter_resume_tasks", false, NULL, 0);
}

typedef void rewriter(struct site site);

/* Returns null if the instruction stays as it is. The first matching prefix counts. */
static rewriter *rewriter_of(LLVMValueRef instruction) {
  static const struct {
    const char *prefix;
    rewriter *rewrite;
  } table[] = {{"__kmpc_omp_task_alloc", NULL},
               {"__kmpc_omp_task_begin_if0", rewrite_undeferred_begin},
               {"__kmpc_omp_task_complete_if0", rewrite_undeferred_end},
               {"__kmpc_omp_taskwait_deps", rewrite_dependence_wait},
               {"__kmpc_omp_wait_deps", rewrite_dependence_wait},
               {"__kmpc_omp_taskwait", rewrite_taskwait},
               {"__kmpc_omp_taskyield", rewrite_taskyield},
               {"__kmpc_omp_task", rewrite_submit},
               {"__kmpc_taskloop", rewrite_taskloop},
               {"__kmpc_taskgroup", rewrite_group_begin},
               {"__kmpc_taskred_modifier_init", rewrite_group_begin},
               {"__kmpc_end_taskgroup", rewrite_group_end},
               {"__kmpc_task_reduction_modifier_fini", rewrite_group_end},
               {"__kmpc_barrier", rewrite_barrier},
               {"__kmpc_cancel_barrier", rewrite_barrier},
               {"__kmpc_copyprivate", rewrite_barrier},
               {"__kmpc_for_static_loop_", rewrite_fortran_loop},
               {"__kmpc_dispatch_init_", rewrite_collective},
               {"__lighter_reduce_threads", rewrite_collective}};
  LLVMValueRef callee = ir_callee(instruction);
  if (!callee)
    return NULL;
  for (size_t i = 0; i < sizeof table / sizeof *table; i++)
    if (ir_name_starts(callee, table[i].prefix))
      return table[i].rewrite;
  if (ir_name_starts(callee, "__lighter_reduction") && runtime_is_collective(callee))
    return rewrite_collective;
  return is_region(callee) ? rewrite_region_call : NULL;
}

static bool needs_change(LLVMValueRef function) {
  IR_EACH_INSTRUCTION (at, function)
    if (rewriter_of(at))
      return true;
  return is_region(function);
}

static LLVMValueRef find_call(LLVMValueRef function, const char *name) {
  IR_EACH_INSTRUCTION (at, function)
    if (ir_is_call_of(at, name))
      return at;
  return NULL;
}

/* Makes the code between the two calls an implicit task. All threads that return from the first
 * reach the second, perhaps with nothing in between. */
static void add_implicit_task(struct site model, LLVMValueRef function, const char *first,
                              const char *second) {
  LLVMValueRef begin = find_call(function, first);
  if (!begin)
    return;
  LLVMValueRef task = ir_add_local(
      function, LLVMArrayType2(LLVMInt64TypeInContext(model.context), LT_IMPLICIT_TASK_WORDS), 8);
  LLVMValueRef place = LLVMGetNextInstruction(begin);
  if (!is_region(function))
    call_before(place, "__lighter_begin_team_tasks", false, NULL, 0);
  call_before(place, "__lighter_begin_implicit_task", false, &task, 1);
  struct ir_list ends = {0};
  IR_EACH_INSTRUCTION (at, function)
    if (ir_is_call_of(at, second))
      ir_list_add(&ends, at);
  IR_EACH (end, ends) {
    model.call = end;
    add_wait(model, LT_WAIT_ALL);
    call_before(end, "__lighter_end_implicit_task", false, &task, 1);
  }
  ir_list_free(&ends);
}

/* The calls are visited last to first, so that an undeferred task still finds its wait. */
static void change_function(LLVMValueRef function) {
  struct site site = {NULL, LLVMGetTypeContext(LLVMTypeOf(function))};
  struct ir_list calls = {0};
  IR_EACH_INSTRUCTION (at, function)
    if (rewriter_of(at))
      ir_list_add(&calls, at);
  for (size_t i = calls.count; i--;) {
    site.call = calls.items[i];
    rewriter_of(site.call)(site);
  }
  ir_list_free(&calls);
  add_implicit_task(site, function, "__lighter_parallel_begin", "__lighter_parallel_end");
  add_implicit_task(site, function, "__kmpc_target_init", "__kmpc_target_deinit");
}

/* The functions of the kernels to change. A kernel that calls one in `affects_callers` is such a
 * kernel. */
struct selection {
  struct ir_list functions;
  struct ir_map is_selected, affects_callers;
};

static bool select_kernel(struct selection *selection, const struct call_graph *graph,
                          LLVMValueRef kernel) {
  struct ir_list reached = call_graph_reachable(graph, kernel, false);
  bool is_affected = false;
  IR_EACH (function, reached)
    is_affected = is_affected || ir_map_get(&selection->affects_callers, function);
  IR_EACH (function, reached) {
    if (!is_affected || runtime_is_entry_point(function) ||
        ir_map_get(&selection->is_selected, function))
      continue;
    ir_map_set(&selection->is_selected, function, true);
    ir_list_add(&selection->functions, function);
    if (needs_change(function))
      ir_map_set(&selection->affects_callers, function, true);
  }
  ir_list_free(&reached);
  return is_affected;
}

static void select_functions(struct selection *selection, const struct call_graph *graph,
                             LLVMModuleRef module) {
  static const char *const seeds[] = {"__kmpc_task_allow_completion_event", "omp_fulfill_event"};
  for (size_t i = 0; i < sizeof seeds / sizeof *seeds; i++)
    if (LLVMGetNamedFunction(module, seeds[i]))
      ir_map_set(&selection->affects_callers, LLVMGetNamedFunction(module, seeds[i]), true);
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    IR_EACH_FUNCTION (kernel, module)
      if (ir_is_kernel(kernel) && !ir_map_get(&selection->is_selected, kernel))
        has_grown |= select_kernel(selection, graph, kernel);
  }
}

void lt_add_task_waits(LLVMModuleRef module) {
  LLVMValueRef kept = LLVMGetNamedGlobal(module, "__lighter_kept_for_tasks");
  if (!kept)
    return;
  struct call_graph graph = call_graph_build(module);
  struct selection selection = {0};
  select_functions(&selection, &graph, module);
  IR_EACH (function, selection.functions)
    if (ir_is_kernel(function) && !(call_graph_traits(&graph, function) & CALL_STARTS_KERNEL))
      ir_refuse(function,
                "a bare kernel or a constructor cannot use `detach`, nor share a function that has "
                "a task or a barrier with a kernel that does; use an ordinary `target` region");
  IR_EACH (function, selection.functions)
    change_function(function);
  LLVMSetInitializer(kept, LLVMConstNull(LLVMGlobalGetValueType(kept)));

  ir_map_free(&selection.is_selected);
  ir_map_free(&selection.affects_callers);
  ir_list_free(&selection.functions);
  call_graph_free(&graph);
}
