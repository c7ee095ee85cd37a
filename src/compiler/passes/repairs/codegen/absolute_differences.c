/* Repairs the absolute value of a difference, for AMD.
 *
 * Where all threads share the operands, LLVM 22 chooses one scalar instruction for abs(a - b). If
 * it later has to move that to vector registers, it writes an illegal one, and the link fails. A
 * remainder ends in a subtraction too. So the operand goes through empty assembly in a vector
 * register, which costs nothing where it differs by thread. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

static void repair(LLVMValueRef call) {
  LLVMValueRef operand = LLVMGetOperand(call, 0);
  if (!LLVMIsABinaryOperator(operand) && !LLVMIsACastInst(operand) && !LLVMIsAFreezeInst(operand))
    return;
  LLVMBuilderRef builder = ir_builder_before(call);
  LLVMSetOperand(call, 0, ir_build_opaque(builder, operand, "=v,0"));
  LLVMDisposeBuilder(builder);
}

void lt_hide_absolute_differences(LLVMModuleRef module) {
  ir_each_call_starting(module, "llvm.abs.i32", repair);
}
