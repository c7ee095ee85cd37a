/* Repairs the type-based alias (TBAA) tags on scalars that a region captures by value.
 *
 * clang passes every such scalar as an integer of a pointer's size. It stores that integer with the
 * tag of `long` and reads the same bytes with the tag of the variable's own type, and the caller
 * does the reverse. Once a pointer to the variable is hard to trace, as after std::min, the
 * optimiser treats the two accesses as unrelated and deletes the store.
 *
 * The pass drops the tags from the integer accesses. That is safe, because an access with no tag
 * may alias any other. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

static bool is_captured_value(LLVMValueRef instruction, bool in_region) {
  if (LLVMIsAStoreInst(instruction))
    return in_region && LLVMIsAArgument(LLVMGetOperand(instruction, 0));
  if (!LLVMIsALoadInst(instruction) ||
      LLVMGetTypeKind(LLVMTypeOf(instruction)) != LLVMIntegerTypeKind)
    return false;
  /* The caller's temporary has one store, of the other type, and this load. */
  LLVMValueRef address = LLVMGetOperand(instruction, 0);
  LLVMValueRef store = LLVMGetPreviousInstruction(instruction);
  return store && LLVMIsAStoreInst(store) && LLVMGetOperand(store, 1) == address &&
         LLVMIsAAllocaInst(ir_strip_casts(address));
}

void lt_untag_captured_scalars(LLVMModuleRef module) {
  unsigned tag = ir_metadata_kind(module, "tbaa");
  IR_EACH_FUNCTION (function, module) {
    bool is_region =
        ir_name_starts(function, "__omp_offloading_") || strstr(ir_name(function), "omp_outlined");
    IR_EACH_INSTRUCTION (instruction, function)
      if (is_captured_value(instruction, is_region))
        LLVMSetMetadata(instruction, tag, NULL);
  }
}
