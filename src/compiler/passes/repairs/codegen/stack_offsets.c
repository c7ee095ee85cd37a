/* Repairs pointers to just before a local variable, for AMD. A reduction of an array section makes
 * one, and so does code that counts from 1.
 *
 * LLVM 22 adds a constant to a local's generic address in two halves. It then folds the local's
 * place in the frame into the lower half's constant, which loses the carry if that was negative. So
 * the pass sends a negative constant through empty inline assembly, where the back end cannot see
 * it. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

static bool is_negative(LLVMValueRef index) {
  return LLVMIsAConstantInt(index) && LLVMConstIntGetSExtValue(index) < 0;
}

static bool is_in_local(LLVMValueRef at) {
  return LLVMIsAGetElementPtrInst(at) && LLVMGetNumOperands(at) == 2 &&
         LLVMGetTypeKind(LLVMTypeOf(at)) == LLVMPointerTypeKind &&
         LLVMGetPointerAddressSpace(LLVMTypeOf(at)) == IR_GENERIC_SPACE &&
         LLVMIsAAllocaInst(ir_underlying_object(at));
}

void lt_hide_negative_stack_offsets(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module)
    IR_EACH_INSTRUCTION (at, function) {
      if (!is_in_local(at) || !is_negative(LLVMGetOperand(at, 1)))
        continue;
      LLVMBuilderRef builder = ir_builder_before(at);
      LLVMSetOperand(at, 1, ir_build_opaque(builder, LLVMGetOperand(at, 1), "=s,0"));
      LLVMDisposeBuilder(builder);
    }
}
