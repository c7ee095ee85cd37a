/* Repairs tasks that a team creates outside any parallel region, on a CPU.
 *
 * libomp has nowhere to queue such a task unless the team can have only one thread, and crashes.
 * Any task may be affected, since a team in another file may call its function. So the pass makes
 * each task act as if it had the clause
 *
 *     if (omp_in_parallel() || omp_get_num_threads() == 1)
 *
 * which is false only in a team's own code, where libomp counts the threads that wait for a region.
 * A target construct with `nowait` becomes such a task too. single_thread_teams.c handles the cases
 * that this test cannot. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

enum { IDENT = 0, THREAD };                    /* arguments of most calls of libomp */
enum { FLAGS = 2, DEVICE = 6 };                /* of the calls that allocate a task */
enum { TASK = 2, CONDITION, DEPENDENCES = 3 }; /* of the calls that submit a task */
enum { IS_TIED = 0x1 };

static LLVMValueRef build_query(LLVMBuilderRef builder, LLVMValueRef call, const char *name) {
  return ir_build_call(builder, name, LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(call))),
                       NULL, 0);
}

static LLVMValueRef build_can_defer(LLVMBuilderRef builder, LLVMValueRef call) {
  LLVMValueRef threads = build_query(builder, call, "omp_get_num_threads");
  LLVMValueRef is_single_thread =
      LLVMBuildICmp(builder, LLVMIntEQ, threads, LLVMConstInt(LLVMTypeOf(threads), 1, false), "");
  LLVMValueRef in_parallel = build_query(builder, call, "omp_in_parallel");
  return LLVMBuildOr(builder, is_single_thread, LLVMBuildIsNotNull(builder, in_parallel, ""), "");
}

/* Where the task cannot be deferred, the argument becomes (argument & kept) | set. */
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

/* libomp records an untied task in the queue, so a task that has no queue must be tied. */
static void make_tied(LLVMValueRef allocation) {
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
  LLVMValueRef ident = LLVMGetOperand(submit, IDENT), thread = LLVMGetOperand(submit, THREAD);
  LLVMValueRef task = LLVMGetOperand(submit, TASK);
  if (!ir_callee(task)) { /* an untied task submits itself again, for its next part */
    build_run(builder, thread, task);
    return;
  }
  LLVMTypeRef void_type = LLVMVoidTypeInContext(LLVMGetTypeContext(LLVMTypeOf(task)));
  if (LLVMGetNumArgOperands(submit) > DEPENDENCES) {
    LLVMValueRef arguments[6] = {ident, thread};
    for (unsigned i = 0; i < 4; i++) /* two lists, each after its count */
      arguments[2 + i] = LLVMGetOperand(submit, DEPENDENCES + i);
    ir_build_call(builder, "__kmpc_omp_wait_deps", void_type, arguments, 6);
  }
  LLVMValueRef arguments[] = {ident, thread, task};
  ir_build_call(builder, "__kmpc_omp_task_begin_if0", void_type, arguments, 3);
  build_run(builder, thread, task);
  ir_build_call(builder, "__kmpc_omp_task_complete_if0", void_type, arguments, 3);
}

/* An if-else around a call. The first arm has the call, and runs where tasks can be deferred. The
 * second starts empty. */
struct choice {
  LLVMBasicBlockRef arms[2], rest;
  LLVMBuilderRef builder; /* in the second arm; the caller disposes of it */
};

static struct choice add_choice(LLVMValueRef call) {
  LLVMBasicBlockRef head, deferred;
  ir_split_block(call, &head);
  LLVMBasicBlockRef rest = ir_split_block(LLVMGetNextInstruction(call), &deferred);
  LLVMBasicBlockRef undeferred =
      LLVMInsertBasicBlockInContext(LLVMGetTypeContext(LLVMTypeOf(call)), rest, "undeferred");
  LLVMBuilderRef builder = ir_builder_before(call);
  LLVMPositionBuilderAtEnd(builder, head);
  LLVMBuildCondBr(builder, build_can_defer(builder, call), deferred, undeferred);
  LLVMPositionBuilderAtEnd(builder, deferred);
  LLVMBuildBr(builder, rest);
  LLVMPositionBuilderAtEnd(builder, undeferred);
  LLVMPositionBuilderBefore(builder, LLVMBuildBr(builder, rest));
  return (struct choice){{deferred, undeferred}, rest, builder};
}

/* A detached task must outlive its body, so it cannot do without a queue. */
static bool is_detached(LLVMValueRef task) {
  IR_EACH_USE (use, task)
    if (ir_is_call_of(LLVMGetUser(use), "__kmpc_task_allow_completion_event"))
      return true;
  return false;
}

static void repair_task(LLVMValueRef submit) {
  if (is_detached(LLVMGetOperand(submit, TASK)))
    return;
  LLVMBuilderRef builder = add_choice(submit).builder;
  build_undeferred(builder, submit);
  LLVMDisposeBuilder(builder);
}

/* libomp would give a target construct's task to its helper threads, through the queue. Where there
 * is none, it becomes an ordinary task. */
static void repair_target_task(LLVMValueRef allocation) {
  LLVMValueRef arguments[DEVICE];
  for (unsigned i = 0; i < DEVICE; i++)
    arguments[i] = LLVMGetOperand(allocation, i);
  struct choice choice = add_choice(allocation);
  LLVMValueRef tasks[] = {allocation, ir_build_call(choice.builder, "__kmpc_omp_task_alloc",
                                                    LLVMTypeOf(allocation), arguments, DEVICE)};
  LLVMPositionBuilderBeforeInstrAndDbgRecords(choice.builder, LLVMGetFirstInstruction(choice.rest));
  LLVMValueRef task = LLVMBuildPhi(choice.builder, LLVMTypeOf(allocation), "");
  LLVMReplaceAllUsesWith(allocation, task);
  LLVMAddIncoming(task, tasks, choice.arms, 2);
  LLVMDisposeBuilder(choice.builder);
}

void lt_repair_team_tasks(LLVMModuleRef module) {
  static const char *const submitters[] = {"__kmpc_omp_task", "__kmpc_omp_task_with_deps"};
  for (size_t i = 0; i < sizeof submitters / sizeof *submitters; i++) {
    struct ir_list calls = ir_calls_of(LLVMGetNamedFunction(module, submitters[i]));
    IR_EACH (call, calls)
      repair_task(call);
    ir_list_free(&calls);
  }
  ir_each_call_with_prefix(module, "__kmpc_omp_target_task_alloc", repair_target_task);
  ir_each_call_with_prefix(module, "__kmpc_taskloop", repair_taskloop);
  ir_each_call_with_prefix(module, "__kmpc_omp_task_alloc", make_tied);
}
