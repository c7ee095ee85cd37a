/* Repairs the list of constructors on AMD GPUs.
 *
 * The entry for an inline or template variable names that variable, so that the linker keeps both
 * or neither. clang 22 puts the variable's address there without converting it from the global
 * address space, and the link cannot read the resulting bitcode. The pass adds the conversion. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

enum { PRIORITY, FUNCTION, KEY, FIELDS };

void lt_repair_constructor_keys(LLVMModuleRef module) {
  LLVMValueRef list = LLVMGetNamedGlobal(module, "llvm.global_ctors");
  LLVMValueRef old = list ? LLVMGetInitializer(list) : NULL;
  if (!old || !LLVMIsAConstantArray(old))
    return;
  LLVMTypeRef type = LLVMGetElementType(LLVMTypeOf(old));
  struct ir_list entries = {0};
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(old); i++) {
    LLVMValueRef entry = LLVMGetOperand(old, i);
    LLVMValueRef fields[FIELDS] = {
        LLVMGetOperand(entry, PRIORITY), LLVMGetOperand(entry, FUNCTION),
        LLVMConstPointerCast(LLVMGetOperand(entry, KEY), LLVMStructGetTypeAtIndex(type, KEY))};
    ir_list_add(&entries, LLVMConstNamedStruct(type, fields, FIELDS));
  }
  LLVMSetInitializer(list, LLVMConstArray2(type, entries.items, entries.count));
  ir_list_free(&entries);
}
