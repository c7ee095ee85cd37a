/* Repairs C++ references to scalars that a GPU's region captures by value.
 *
 * The region gets the value in a local, and binds the reference to that. If an inner construct
 * shares it, clang 22 allocates a copy of the reference, and then uses the copy's own address as
 * the variable's:
 *
 *     store %value.addr, %reference
 *     %bound = load %reference
 *     %copy = __kmpc_alloc_shared(8)
 *     store %bound, %copy               ; from here on, %copy stands for the value
 *
 * The pass uses %bound in place of the copy. The link then moves the local to where other threads
 * can reach it, like any other. Nothing else matches this pattern: only a parameter is loaded
 * before its copy is allocated, and only a reference parameter's slot holds the address of a
 * local. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

static bool is_local(LLVMValueRef pointer) { return LLVMIsAAllocaInst(ir_strip_casts(pointer)); }

static bool holds_address_of_local(LLVMValueRef slot) {
  IR_EACH_USE (use, slot)
    if (LLVMIsAStoreInst(LLVMGetUser(use)) && ir_operand_index(use) == 1 &&
        is_local(LLVMGetOperand(LLVMGetUser(use), 0)))
      return true;
  return false;
}

static void repair(LLVMValueRef copy) {
  LLVMValueRef bound = LLVMGetPreviousInstruction(copy);
  LLVMValueRef store = LLVMIsAStoreInst(LLVMGetNextInstruction(copy));
  if (!bound || !LLVMIsALoadInst(bound) || !store || LLVMGetOperand(store, 0) != bound ||
      LLVMGetOperand(store, 1) != copy || !is_local(LLVMGetOperand(bound, 0)) ||
      !holds_address_of_local(LLVMGetOperand(bound, 0)))
    return;
  struct ir_list dropped = {0};
  IR_EACH_USE (use, copy)
    if (LLVMGetUser(use) == store || ir_is_call_of(LLVMGetUser(use), "__kmpc_free_shared"))
      ir_list_add(&dropped, LLVMGetUser(use));
  IR_EACH (instruction, dropped)
    LLVMInstructionEraseFromParent(instruction);
  ir_list_free(&dropped);
  LLVMReplaceAllUsesWith(copy, bound);
  LLVMInstructionEraseFromParent(copy);
}

void lt_repair_captured_references(LLVMModuleRef module) {
  ir_each_call_with_prefix(module, "__kmpc_alloc_shared", repair);
}
