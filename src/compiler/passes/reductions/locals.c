/* Repairs the allocas of a reduction's combiner, which both compilers put in the wrong place. Each
 * moves to the entry block of the function that uses it. */
#include "compiler/passes/reductions/reduction.h"

/* flang leaves a combiner's allocas at the point where it inlined the combiner, so the stack has no
 * known size. */
static void hoist_locals(LLVMValueRef function) {
  struct ir_list locals = {0};
  LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
  IR_EACH_INSTRUCTION (local, function)
    if (LLVMIsAAllocaInst(local) && LLVMIsAConstantInt(LLVMGetOperand(local, 0)) &&
        LLVMGetInstructionParent(local) != entry)
      ir_list_add(&locals, local);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(function)));
  IR_EACH (local, locals) {
    LLVMInstructionRemoveFromParent(local);
    LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
    LLVMInsertIntoBuilder(builder, local);
  }
  LLVMDisposeBuilder(builder);
  ir_list_free(&locals);
}

static void replace_within(LLVMValueRef function, LLVMValueRef old_value, LLVMValueRef new_value) {
  struct ir_list users = {0};
  IR_EACH_USE (use, old_value)
    if (ir_function_of(LLVMGetUser(use)) == function)
      ir_list_add(&users, LLVMGetUser(use));
  IR_EACH (user, users)
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(user); i++)
      if (LLVMGetOperand(user, i) == old_value)
        LLVMSetOperand(user, i, new_value);
  ir_list_free(&users);
}

/* clang makes a combiner's temporaries in the function that has the construct, which is not valid
 * IR. A product of `float _Complex` has one on AMD, and so has a call of a class's operator. */
static void adopt_temporaries(LLVMValueRef combiner) {
  IR_EACH_INSTRUCTION (at, combiner)
    for (int i = 0; i < LLVMGetNumOperands(at); i++) {
      LLVMValueRef foreign = LLVMIsAAllocaInst(ir_strip_casts(LLVMGetOperand(at, (unsigned)i)));
      if (!foreign || ir_function_of(foreign) == combiner)
        continue;
      LLVMValueRef own =
          ir_add_local(combiner, LLVMGetAllocatedType(foreign), LLVMGetAlignment(foreign));
      replace_within(combiner, foreign, ir_strip_casts(own));
      IR_EACH_USE (use, foreign)
        if (LLVMIsAAddrSpaceCastInst(LLVMGetUser(use)))
          replace_within(combiner, LLVMGetUser(use), own);
    }
}

void reduction_repair_locals(const struct reduction *reduction) {
  adopt_temporaries(reduction->combiner);
  hoist_locals(reduction->combiner);
  hoist_locals(ir_function_of(reduction->call));
}
