/* Repairs the absolute value of a difference, for AMD.
 *
 * Where the operands are uniform, LLVM 22 chooses one scalar instruction for abs(a - b). If it
 * later has to move that instruction to vector registers, it emits an illegal one, and the link
 * fails. A remainder ends in a subtraction too. So the pass sends the operand of abs through empty
 * inline assembly in a vector register, which costs nothing if the operand is divergent anyway. */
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
  ir_each_call_with_prefix(module, "llvm.abs.i32", repair);
}
