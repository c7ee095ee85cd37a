/* Runs a CPU's `parallel` region with a false `if`, inside `teams`, as a region of one thread.
 *
 * Both compilers have libomp make no team for it, and libomp then stops at an assertion: in flang's
 * `distribute parallel do`, or at the end of clang's region if that had another in it. Here a false
 * condition asks for one thread instead, which is what it means. That goes for every region,
 * since a team in another file may call its function. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

enum { WHERE = 0, CONDITION = 3 };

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

/* clang's `else` calls the region's body between two calls of libomp's. */
static void fork_instead(LLVMValueRef begin) {
  enum { THREAD = 1, THREAD_NUMBERS };
  LLVMValueRef call = begin;
  while (LLVMGetNextInstruction(call) &&
         !ir_is_call_of(LLVMGetNextInstruction(call), "__kmpc_end_serialized_parallel"))
    call = LLVMGetNextInstruction(call);
  LLVMValueRef end = LLVMGetNextInstruction(call);
  if (!end || !ir_callee(call) || call == begin)
    return;
  LLVMValueRef where = LLVMGetOperand(begin, WHERE), thread = LLVMGetOperand(begin, THREAD);
  LLVMTypeRef integer = LLVMTypeOf(thread), nothing = LLVMTypeOf(begin);
  LLVMTypeRef type = LLVMFunctionType(
      nothing, (LLVMTypeRef[]){LLVMTypeOf(where), integer, LLVMTypeOf(where)}, 3, true);
  LLVMModuleRef module = LLVMGetGlobalParent(ir_callee(call));
  LLVMValueRef fork = LLVMGetNamedFunction(module, "__kmpc_fork_call");
  struct ir_list arguments = {0};
  ir_list_add(&arguments, where);
  ir_list_add(&arguments,
              LLVMConstInt(integer, LLVMGetNumArgOperands(call) - THREAD_NUMBERS, false));
  ir_list_add(&arguments, ir_callee(call));
  for (unsigned i = THREAD_NUMBERS; i < LLVMGetNumArgOperands(call); i++)
    ir_list_add(&arguments, LLVMGetOperand(call, i));
  LLVMBuilderRef builder = ir_builder_before(call);
  ir_build_call(builder, "__kmpc_push_num_threads", nothing,
                (LLVMValueRef[]){where, thread, LLVMConstInt(integer, 1, false)}, 3);
  LLVMBuildCall2(builder, type, fork ? fork : LLVMAddFunction(module, "__kmpc_fork_call", type),
                 arguments.items, (unsigned)arguments.count, "");
  LLVMDisposeBuilder(builder);
  ir_list_free(&arguments);
  LLVMInstructionEraseFromParent(begin);
  LLVMInstructionEraseFromParent(call);
  LLVMInstructionEraseFromParent(end);
}

void lt_repair_false_if(LLVMModuleRef module) {
  ir_each_call_starting(module, "__kmpc_serialized_parallel", fork_instead);
  ir_each_call_starting(module, "__kmpc_fork_call_if", ask_for_one_thread);
}
