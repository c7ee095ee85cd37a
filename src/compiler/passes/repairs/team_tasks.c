/* Repairs tasks that a team makes outside any parallel region, on a CPU.
 *
 * libomp has nowhere to queue such a task unless the team can have only one thread, and crashes.
 * Any task may be one, since a team in another file may call its function. So each acts as if
 * it had the clause
 *
 *     if (omp_in_parallel() || omp_get_num_threads() == 1)
 *
 * which is false only in a team's own code, where libomp counts the threads that wait for a region.
 * That test fails for teams that are themselves in a parallel region. Those ask for one thread each
 * if they may make tasks, which is all that they get unless the program turns nesting on. So
 * do teams with a detached task, whose queue would be the wrong size for their next region. */
#include "compiler/passes/ir.h"
#include "compiler/passes/passes.h"

enum { WHERE = 0, THREAD };                    /* arguments of most calls of libomp */
enum { BODY = 2 };                             /* of __kmpc_fork_teams */
enum { FLAGS = 2 };                            /* of __kmpc_omp_task_alloc */
enum { TASK = 2, CONDITION, DEPENDENCES = 3 }; /* of the calls that submit a task */
enum { IS_TIED = 0x1 };

static LLVMValueRef build_query(LLVMBuilderRef builder, LLVMValueRef call, const char *name) {
  return ir_build_call(builder, name, LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(call))),
                       NULL, 0);
}

static LLVMValueRef build_in_parallel(LLVMBuilderRef builder, LLVMValueRef call) {
  return LLVMBuildIsNotNull(builder, build_query(builder, call, "omp_in_parallel"), "");
}

static LLVMValueRef build_can_defer(LLVMBuilderRef builder, LLVMValueRef call) {
  LLVMValueRef threads = build_query(builder, call, "omp_get_num_threads");
  LLVMValueRef is_alone =
      LLVMBuildICmp(builder, LLVMIntEQ, threads, LLVMConstInt(LLVMTypeOf(threads), 1, false), "");
  return LLVMBuildOr(builder, is_alone, build_in_parallel(builder, call), "");
}

/* Where the task cannot be deferred, the argument gets `set` bits and keeps only `kept` ones. */
static void change_argument(LLVMValueRef call, unsigned index, uint32_t kept, uint32_t set) {
  LLVMValueRef usual = LLVMGetOperand(call, index);
  LLVMTypeRef type = LLVMTypeOf(usual);
  LLVMBuilderRef builder = ir_builder_before(call);
  LLVMValueRef changed = LLVMBuildAnd(builder, usual, LLVMConstInt(type, kept, false), "");
  changed = LLVMBuildOr(builder, changed, LLVMConstInt(type, set, false), "");
  LLVMSetOperand(call, index,
                 LLVMBuildSelect(builder, build_can_defer(builder, call), usual, changed, ""));
  LLVMDisposeBuilder(builder);
}

/* libomp notes an untied task in the queue that it lacks. */
static void tie(LLVMValueRef allocation) {
  LLVMValueRef flags = LLVMIsAConstantInt(LLVMGetOperand(allocation, FLAGS));
  if (!flags || !(LLVMConstIntGetZExtValue(flags) & IS_TIED))
    change_argument(allocation, FLAGS, UINT32_MAX, IS_TIED);
}

static void repair_taskloop(LLVMValueRef submit) { change_argument(submit, CONDITION, 0, 0); }

/* A task's record has its routine in the second word. */
static void build_run(LLVMBuilderRef builder, LLVMValueRef thread, LLVMValueRef task) {
  LLVMTypeRef integer = LLVMTypeOf(thread), pointer = LLVMTypeOf(task);
  LLVMValueRef one = LLVMConstInt(integer, 1, false);
  LLVMValueRef routine =
      LLVMBuildLoad2(builder, pointer, LLVMBuildGEP2(builder, pointer, task, &one, 1, ""), "");
  LLVMBuildCall2(builder, LLVMFunctionType(integer, (LLVMTypeRef[]){integer, pointer}, 2, false),
                 routine, (LLVMValueRef[]){thread, task}, 2, "");
}

static void build_undeferred(LLVMBuilderRef builder, LLVMValueRef submit) {
  LLVMValueRef where = LLVMGetOperand(submit, WHERE), thread = LLVMGetOperand(submit, THREAD);
  LLVMValueRef task = LLVMGetOperand(submit, TASK);
  if (!ir_callee(task)) { /* an untied task submits itself again, for its next part */
    build_run(builder, thread, task);
    return;
  }
  LLVMTypeRef nothing = LLVMVoidTypeInContext(LLVMGetTypeContext(LLVMTypeOf(task)));
  if (LLVMGetNumArgOperands(submit) > DEPENDENCES) {
    LLVMValueRef arguments[6] = {where, thread};
    for (unsigned i = 0; i < 4; i++) /* two lists, each after its count */
      arguments[2 + i] = LLVMGetOperand(submit, DEPENDENCES + i);
    ir_build_call(builder, "__kmpc_omp_wait_deps", nothing, arguments, 6);
  }
  LLVMValueRef arguments[] = {where, thread, task};
  ir_build_call(builder, "__kmpc_omp_task_begin_if0", nothing, arguments, 3);
  build_run(builder, thread, task);
  ir_build_call(builder, "__kmpc_omp_task_complete_if0", nothing, arguments, 3);
}

/* libomp makes a queue for a target region's task, and for a detached one. */
static bool brings_a_queue(LLVMValueRef task) {
  if (!ir_is_call_of(task, "__kmpc_omp_task_alloc"))
    return ir_callee(task);
  IR_EACH_USE (use, task)
    if (ir_is_call_of(LLVMGetUser(use), "__kmpc_task_allow_completion_event"))
      return true;
  return false;
}

static void repair_task(LLVMValueRef submit) {
  if (brings_a_queue(LLVMGetOperand(submit, TASK)))
    return;
  LLVMBasicBlockRef head, deferred;
  ir_split_block(submit, &head);
  LLVMBasicBlockRef rest = ir_split_block(LLVMGetNextInstruction(submit), &deferred);
  LLVMBasicBlockRef undeferred =
      LLVMInsertBasicBlockInContext(LLVMGetTypeContext(LLVMTypeOf(submit)), rest, "undeferred");
  LLVMBuilderRef builder = ir_builder_before(submit);
  LLVMPositionBuilderAtEnd(builder, head);
  LLVMBuildCondBr(builder, build_can_defer(builder, submit), deferred, undeferred);
  LLVMPositionBuilderAtEnd(builder, deferred);
  LLVMBuildBr(builder, rest);
  LLVMPositionBuilderAtEnd(builder, undeferred);
  build_undeferred(builder, submit);
  LLVMBuildBr(builder, rest);
  LLVMDisposeBuilder(builder);
}

static bool may_make_tasks(struct ir_list team_code) {
  bool may = ir_list_has_name(team_code, "__kmpc_omp_task_alloc");
  IR_EACH (function, team_code)
    IR_EACH_INSTRUCTION (at, function)
      may = may || ir_calls_unseen_code(at);
  return may;
}

/* The call that gives the fork its clauses, or null. */
static LLVMValueRef clauses_of(LLVMValueRef fork) {
  LLVMValueRef push = NULL;
  for (LLVMValueRef at = ir_first_instruction(ir_function_of(fork)); at != fork;
       at = ir_next_instruction(at))
    if (ir_is_call_of(at, "__kmpc_fork_teams"))
      push = NULL;
    else if (ir_callee(at) && ir_name_starts(ir_callee(at), "__kmpc_push_num_teams"))
      push = at;
  return push;
}

/* Later clauses replace earlier ones. The last argument is `thread_limit`. */
static void ask_for_one_thread(LLVMValueRef fork, bool always) {
  LLVMValueRef push = clauses_of(fork), where = LLVMGetOperand(fork, WHERE);
  LLVMTypeRef integer = LLVMTypeOf(LLVMGetOperand(fork, 1));
  LLVMBasicBlockRef head, rest = ir_split_block(fork, &head);
  LLVMBasicBlockRef narrow =
      LLVMInsertBasicBlockInContext(LLVMGetTypeContext(integer), rest, "narrow");
  LLVMBuilderRef builder = ir_builder_before(fork);
  LLVMPositionBuilderAtEnd(builder, head);
  if (always)
    LLVMBuildBr(builder, narrow);
  else
    LLVMBuildCondBr(builder, build_in_parallel(builder, fork), narrow, rest);
  LLVMPositionBuilderAtEnd(builder, narrow);
  LLVMValueRef thread = ir_build_call(builder, "__kmpc_global_thread_num", integer, &where, 1);
  LLVMValueRef teams =
      push ? LLVMGetOperand(push, LLVMGetNumArgOperands(push) - 2) : LLVMConstNull(integer);
  ir_build_call(builder, "__kmpc_push_num_teams", LLVMTypeOf(fork),
                (LLVMValueRef[]){where, thread, teams, LLVMConstInt(integer, 1, false)}, 4);
  LLVMBuildBr(builder, rest);
  LLVMDisposeBuilder(builder);
}

static void repair_teams(LLVMValueRef fork) {
  if (!LLVMIsAFunction(LLVMGetOperand(fork, BODY)))
    return;
  struct ir_list team_code = ir_functions_reached(LLVMGetOperand(fork, BODY), false);
  if (may_make_tasks(team_code))
    ask_for_one_thread(fork, ir_list_has_name(team_code, "__kmpc_task_allow_completion_event"));
  ir_list_free(&team_code);
}

void lt_repair_team_tasks(LLVMModuleRef module) {
  ir_each_call_starting(module, "__kmpc_fork_teams", repair_teams);
  static const char *const submitters[] = {"__kmpc_omp_task", "__kmpc_omp_task_with_deps"};
  for (size_t i = 0; i < sizeof submitters / sizeof *submitters; i++) {
    struct ir_list calls = ir_calls_of(LLVMGetNamedFunction(module, submitters[i]));
    IR_EACH (call, calls)
      repair_task(call);
    ir_list_free(&calls);
  }
  ir_each_call_starting(module, "__kmpc_taskloop", repair_taskloop);
  ir_each_call_starting(module, "__kmpc_omp_task_alloc", tie);
}
