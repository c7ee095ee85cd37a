/* Makes the branches by which Fortran code leaves a cancelled construct on the CPU device.
 *
 * Lighter's HLFIR edit for cancellation marks each with a call of __lighter_jump_if(condition,
 * label), and the construct's end with __lighter_label(label). What follows a label, such as the
 * freeing of private variables, uses only values from before the construct. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

enum { CONDITION, LABEL };

static LLVMValueRef find_label(struct ir_list labels, LLVMValueRef jump) {
  IR_EACH (label, labels)
    if (LLVMGetOperand(label, 0) == LLVMGetOperand(jump, LABEL) &&
        ir_function_of(label) == ir_function_of(jump))
      return label;
  return NULL;
}

/* Returns a block that starts with the instruction. */
static LLVMBasicBlockRef start_block_at(LLVMBuilderRef builder, LLVMValueRef instruction) {
  LLVMBasicBlockRef head, tail = ir_split_block(instruction, &head);
  LLVMPositionBuilderAtEnd(builder, head);
  LLVMBuildBr(builder, tail);
  return tail;
}

static void make_branch(LLVMValueRef jump, LLVMValueRef label) {
  LLVMBuilderRef builder = ir_builder_before(jump);
  LLVMValueRef is_taken = LLVMBuildIsNotNull(builder, LLVMGetOperand(jump, CONDITION), "");
  LLVMBasicBlockRef head, rest = ir_split_block(jump, &head);
  LLVMPositionBuilderAtEnd(builder, head);
  LLVMValueRef branch = LLVMBuildCondBr(builder, is_taken, rest, rest);
  LLVMSetSuccessor(branch, 0, start_block_at(builder, label));
  LLVMDisposeBuilder(builder);
}

void lt_make_cancellation_jumps(LLVMModuleRef module) {
  struct ir_list jumps = ir_calls_of(LLVMGetNamedFunction(module, "__lighter_jump_if"));
  struct ir_list labels = ir_calls_of(LLVMGetNamedFunction(module, "__lighter_label"));
  IR_EACH (jump, jumps) {
    LLVMValueRef label = find_label(labels, jump);
    if (label)
      make_branch(jump, label);
    else
      ir_refuse(jump, "flang cannot compile a construct that ends only by cancellation; give its "
                      "loop an `exit` or a bound");
    LLVMInstructionEraseFromParent(jump);
  }
  IR_EACH (label, labels)
    LLVMInstructionEraseFromParent(label);
  ir_list_free(&labels);
  ir_list_free(&jumps);
}
