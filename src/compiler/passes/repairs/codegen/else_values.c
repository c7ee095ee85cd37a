/* Keeps AMD's back end from losing a value that an `else` block passes to a phi.
 *
 * When LLVM 22 structurises control flow, it hoists such a value out of the block if it costs
 * nothing to compute. It assumes a plain if-else. If the block has several predecessors, as after
 * `a && b` or in a `switch`, or the phi has more than two incoming values, some lanes get garbage.
 *
 * The pass sends the value through a select, which is not free and so is not hoisted. The select's
 * condition is that a wavefront has 48 lanes, which only instruction selection knows to be
 * false. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

enum { IMPOSSIBLE_WAVEFRONT_SIZE = 48 };

/* The back end splits a phi of vectors, and extracting an element is free. */
static bool may_be_free(LLVMValueRef value) {
  if (LLVMIsAConstant(value))
    return false;
  return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind || LLVMIsACastInst(value) ||
         LLVMIsAGetElementPtrInst(value) || LLVMIsAExtractValueInst(value) ||
         LLVMIsAExtractElementInst(value) || LLVMIsAFreezeInst(value) ||
         LLVMIsAUnaryOperator(value) || (LLVMIsAIntrinsicInst(value) && !ir_call_may_read(value));
}

static bool has_several_predecessors(LLVMBasicBlockRef block) {
  LLVMValueRef branch = ir_only_user(LLVMBasicBlockAsValue(block));
  return LLVMGetFirstUse(LLVMBasicBlockAsValue(block)) && (!branch || LLVMIsASwitchInst(branch));
}

static void pin(LLVMValueRef phi, unsigned index, LLVMValueRef exit) {
  LLVMTypeRef type = LLVMTypeOf(phi), i32 = LLVMInt32TypeInContext(LLVMGetTypeContext(type));
  LLVMBuilderRef builder = ir_builder_before(exit);
  LLVMValueRef lanes = ir_build_call(builder, "llvm.amdgcn.wavefrontsize", i32, NULL, 0);
  LLVMValueRef never = LLVMBuildICmp(builder, LLVMIntEQ, lanes,
                                     LLVMConstInt(i32, IMPOSSIBLE_WAVEFRONT_SIZE, false), "");
  LLVMSetOperand(
      phi, index,
      LLVMBuildSelect(builder, never, LLVMConstNull(type), LLVMGetIncomingValue(phi, index), ""));
  LLVMDisposeBuilder(builder);
}

void lt_pin_else_values(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module)
    IR_EACH_INSTRUCTION (phi, function)
      for (unsigned i = 0; LLVMIsAPHINode(phi) && i < LLVMCountIncoming(phi); i++) {
        LLVMBasicBlockRef block = LLVMGetIncomingBlock(phi, i);
        LLVMValueRef exit = LLVMGetBasicBlockTerminator(block);
        if (LLVMGetNumSuccessors(exit) == 1 && may_be_free(LLVMGetIncomingValue(phi, i)) &&
            (LLVMCountIncoming(phi) > 2 || has_several_predecessors(block)))
          pin(phi, i, exit);
      }
}
