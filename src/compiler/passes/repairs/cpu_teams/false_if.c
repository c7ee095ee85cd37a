/* Runs a CPU's `parallel` region with a false `if`, inside `teams`, as a region of one thread.
 *
 * Both compilers tell libomp to serialise such a region, and libomp then fails an assertion: in
 * flang's `distribute parallel do`, or at the end of clang's region if that contained another. The
 * pass makes a false condition ask for one thread instead, which means the same. It does so for
 * every region, since a team in another file may call its function. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

enum { IDENT = 0, CONDITION = 3 };

static void request_one_thread(LLVMValueRef fork) {
  LLVMValueRef condition = LLVMGetOperand(fork, CONDITION), ident = LLVMGetOperand(fork, IDENT);
  LLVMTypeRef integer = LLVMTypeOf(condition);
  LLVMContextRef context = LLVMGetTypeContext(integer);
  LLVMValueRef one = LLVMConstInt(integer, 1, false);
  if (condition == one)
    return;
  LLVMBasicBlockRef head, rest = ir_split_block(fork, &head);
  LLVMBasicBlockRef serial = LLVMInsertBasicBlockInContext(context, rest, "alone");
  LLVMBuilderRef builder = ir_builder_before(fork);
  LLVMPositionBuilderAtEnd(builder, head);
  LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, condition, ""), serial, rest);
  LLVMPositionBuilderAtEnd(builder, serial);
  LLVMValueRef thread = ir_build_call(builder, "__kmpc_global_thread_num", integer, &ident, 1);
  ir_build_call(builder, "__kmpc_push_num_threads", LLVMVoidTypeInContext(context),
                (LLVMValueRef[]){ident, thread, one}, 3);
  LLVMBuildBr(builder, rest);
  LLVMDisposeBuilder(builder);
  LLVMSetOperand(fork, CONDITION, one);
}

/* For a false condition, clang calls the region's body between __kmpc_serialized_parallel and its
 * end. This replaces all three calls with a fork of one thread. */
static void fork_instead(LLVMValueRef begin) {
  enum { THREAD = 1, THREAD_NUMBERS };
  LLVMValueRef call = begin;
  while (LLVMGetNextInstruction(call) &&
         !ir_is_call_of(LLVMGetNextInstruction(call), "__kmpc_end_serialized_parallel"))
    call = LLVMGetNextInstruction(call);
  LLVMValueRef end = LLVMGetNextInstruction(call);
  if (!end || !ir_callee(call) || call == begin)
    return;
  LLVMValueRef ident = LLVMGetOperand(begin, IDENT), thread = LLVMGetOperand(begin, THREAD);
  LLVMTypeRef integer = LLVMTypeOf(thread), void_type = LLVMTypeOf(begin);
  LLVMTypeRef type = LLVMFunctionType(
      void_type, (LLVMTypeRef[]){LLVMTypeOf(ident), integer, LLVMTypeOf(ident)}, 3, true);
  LLVMModuleRef module = LLVMGetGlobalParent(ir_callee(call));
  LLVMValueRef fork = LLVMGetNamedFunction(module, "__kmpc_fork_call");
  struct ir_list arguments = {0};
  ir_list_add(&arguments, ident);
  ir_list_add(&arguments,
              LLVMConstInt(integer, LLVMGetNumArgOperands(call) - THREAD_NUMBERS, false));
  ir_list_add(&arguments, ir_callee(call));
  for (unsigned i = THREAD_NUMBERS; i < LLVMGetNumArgOperands(call); i++)
    ir_list_add(&arguments, LLVMGetOperand(call, i));
  LLVMBuilderRef builder = ir_builder_before(call);
  ir_build_call(builder, "__kmpc_push_num_threads", void_type,
                (LLVMValueRef[]){ident, thread, LLVMConstInt(integer, 1, false)}, 3);
  LLVMBuildCall2(builder, type, fork ? fork : LLVMAddFunction(module, "__kmpc_fork_call", type),
                 arguments.items, (unsigned)arguments.count, "");
  LLVMDisposeBuilder(builder);
  ir_list_free(&arguments);
  LLVMInstructionEraseFromParent(begin);
  LLVMInstructionEraseFromParent(call);
  LLVMInstructionEraseFromParent(end);
}

void lt_repair_false_if(LLVMModuleRef module) {
  ir_each_call_with_prefix(module, "__kmpc_serialized_parallel", fork_instead);
  ir_each_call_with_prefix(module, "__kmpc_fork_call_if", request_one_thread);
}
