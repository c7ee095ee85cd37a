/* Implements atomics.h. An alternative is an if-else around the instruction, with a phi for its
 * result. */
#include "compiler/passes/repairs/atomics/atomics.h"

#include "compiler/passes/common/ir.h"

LLVMValueRef ir_accessed_pointer(LLVMValueRef instruction) {
  return LLVMGetOperand(instruction, LLVMIsAStoreInst(instruction) ? 1 : 0);
}

void ir_add_alternative(LLVMValueRef instruction, LLVMValueRef condition,
                        LLVMValueRef (*build)(LLVMBuilderRef builder, LLVMValueRef instruction)) {
  LLVMTypeRef type = LLVMTypeOf(instruction);
  LLVMBasicBlockRef head, blocks[2];
  LLVMValueRef next = LLVMGetNextInstruction(instruction), results[2] = {instruction};
  ir_split_block(instruction, &head);
  LLVMBuilderRef builder = ir_builder_before(instruction);
  LLVMPositionBuilderAtEnd(builder, head);
  LLVMValueRef placeholder = LLVMBuildBr(builder, LLVMGetInstructionParent(instruction));
  LLVMBasicBlockRef tail = ir_split_block(next, &blocks[0]);
  LLVMInstructionEraseFromParent(placeholder);
  blocks[1] = LLVMInsertBasicBlockInContext(LLVMGetTypeContext(type), tail, "");
  LLVMBuildCondBr(builder, condition, blocks[1], blocks[0]);
  LLVMPositionBuilderAtEnd(builder, blocks[0]);
  LLVMBuildBr(builder, tail);
  LLVMPositionBuilderAtEnd(builder, blocks[1]);
  results[1] = build(builder, instruction);
  LLVMBuildBr(builder, tail);
  if (LLVMGetFirstUse(instruction)) {
    LLVMPositionBuilderBeforeInstrAndDbgRecords(builder, next);
    LLVMValueRef result = LLVMBuildPhi(builder, type, "");
    LLVMReplaceAllUsesWith(instruction, result);
    LLVMAddIncoming(result, results, blocks, 2);
  }
  LLVMDisposeBuilder(builder);
}
