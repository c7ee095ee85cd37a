/* Repairs reductions of C's array sections that do not start at the first element, for AMD.
 *
 * Only the section is private, so clang 22 points the array's name to before the private copy. It
 * then wrongly marks each subscript of that pointer as `inbounds`. AMD's back end folds such a
 * subscript into a load's offset, and the GPU picks the address space from the address without the
 * offset. So `inbounds` is dropped from all code in the module that the pointer may reach, which is
 * always safe. */
#include "compiler/passes/reductions/reduction.h"

static const char done[] = "lighter-without-inbounds";

static bool is_operation(LLVMValueRef value, LLVMOpcode opcode) {
  return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == opcode;
}

/* The offset is (array - first element of the section) / size. */
static bool may_be_negative(LLVMValueRef offset) {
  if (!is_operation(offset, LLVMSDiv))
    return false;
  LLVMValueRef difference = LLVMGetOperand(offset, 0);
  if (!is_operation(difference, LLVMSub) ||
      !is_operation(LLVMGetOperand(difference, 1), LLVMPtrToInt))
    return true;
  LLVMValueRef element = LLVMGetOperand(LLVMGetOperand(difference, 1), 0);
  for (; LLVMIsAGetElementPtrInst(element); element = LLVMGetOperand(element, 0))
    for (int i = 1; i < LLVMGetNumOperands(element); i++)
      if (!LLVMIsNull(LLVMGetOperand(element, (unsigned)i)))
        return true;
  return false;
}

static bool has_base_before_it(LLVMValueRef copy) {
  IR_EACH_USE (use, copy) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user) && may_be_negative(LLVMGetOperand(user, 1)))
      return true;
  }
  return false;
}

static void visit(struct ir_list *functions, LLVMValueRef value) {
  if (!LLVMIsAFunction(value) || LLVMIsDeclaration(value) || ir_has_attribute(value, done))
    return;
  ir_add_attribute(value, done);
  ir_list_add(functions, value);
}

void reduction_repair_bounds(const struct reduction *reduction) {
  struct ir_list functions = {0};
  for (unsigned i = 0; i < reduction->count; i++)
    if (has_base_before_it(reduction->items[i].copy))
      visit(&functions, ir_function_of(reduction->call));
  IR_EACH (function, functions)
    IR_EACH_INSTRUCTION (at, function) {
      if (LLVMIsAGetElementPtrInst(at))
        LLVMGEPSetNoWrapFlags(at, 0);
      for (int i = 0; LLVMIsACallInst(at) && i < LLVMGetNumOperands(at); i++)
        visit(&functions, LLVMGetOperand(at, (unsigned)i));
    }
  ir_list_free(&functions);
}
