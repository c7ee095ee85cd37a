/* Runs the host's `parallel` region with a false `if`, inside `teams`, as a region of one thread.
 *
 * flang passes the condition to __kmpc_fork_call_if. libomp then makes no team for the region, and
 * `distribute parallel do` stops at an assertion. Here a false condition asks for one thread
 * instead, which is what it means, and the call is always told true. */
#include "compiler/passes/ir.h"
#include "compiler/passes/passes.h"

enum { WHERE = 0, CONDITION = 3 };

static bool is_body_of_teams(LLVMValueRef function) {
  IR_EACH_USE (use, function)
    if (ir_is_call_of(LLVMGetUser(use), "__kmpc_fork_teams"))
      return true;
  return false;
}

static void ask_for_one_thread(LLVMValueRef fork) {
  LLVMValueRef condition = LLVMGetOperand(fork, CONDITION), where = LLVMGetOperand(fork, WHERE);
  LLVMTypeRef integer = LLVMTypeOf(condition);
  LLVMContextRef context = LLVMGetTypeContext(integer);
  LLVMValueRef one = LLVMConstInt(integer, 1, false);
  if (condition == one)
    return;
  LLVMBasicBlockRef head, rest = ir_split_block(fork, &head);
  LLVMBasicBlockRef alone = LLVMInsertBasicBlockInContext(context, rest, "alone");
  LLVMBuilderRef builder = ir_builder_before(fork);
  LLVMPositionBuilderAtEnd(builder, head);
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, condition, ""), alone, rest);
  LLVMPositionBuilderAtEnd(builder, alone);
  LLVMValueRef thread = ir_build_call(builder, "__kmpc_global_thread_num", integer, &where, 1);
  ir_build_call(builder, "__kmpc_push_num_threads", LLVMVoidTypeInContext(context),
                (LLVMValueRef[]){where, thread, one}, 3);
  LLVMBuildBr(builder, rest);
  LLVMDisposeBuilder(builder);
  LLVMSetOperand(fork, CONDITION, one);
}

void lt_repair_false_if(LLVMModuleRef module) {
  struct ir_list forks = ir_calls_of(LLVMGetNamedFunction(module, "__kmpc_fork_call_if"));
  IR_EACH (fork, forks)
    if (is_body_of_teams(ir_function_of(fork)))
      ask_for_one_thread(fork);
  ir_list_free(&forks);
}
