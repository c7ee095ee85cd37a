/* Keeps the host's table of kernels and variables through a link with --gc-sections.
 *
 * Each entry is a variable in the section llvm_offload_entries, which the program reaches only
 * through __start_ and __stop_ symbols. lld does not count those as references, and drops the
 * table. The pass lists each entry in llvm.used, which gives it SHF_GNU_RETAIN. That only keeps
 * what GNU's linkers keep anyway. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

static bool is_entry(LLVMValueRef value) {
  const char *section = LLVMIsAGlobalVariable(value) ? LLVMGetSection(value) : NULL;
  return section && !strcmp(section, "llvm_offload_entries");
}

void lt_retain_entries(LLVMModuleRef module) {
  struct ir_list used = {0};
  for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global))
    if (is_entry(global))
      ir_list_add(&used, global);
  if (!used.count)
    return;
  LLVMValueRef old = LLVMGetNamedGlobal(module, "llvm.used");
  if (old) {
    LLVMValueRef items = LLVMGetInitializer(old);
    for (int i = 0; i < LLVMGetNumOperands(items); i++)
      if (!is_entry(LLVMGetOperand(items, (unsigned)i)))
        ir_list_add(&used, LLVMGetOperand(items, (unsigned)i));
    LLVMDeleteGlobal(old);
  }
  LLVMValueRef items = LLVMConstArray2(LLVMTypeOf(used.items[0]), used.items, used.count);
  LLVMValueRef list = LLVMAddGlobal(module, LLVMTypeOf(items), "llvm.used");
  LLVMSetInitializer(list, items);
  LLVMSetLinkage(list, LLVMAppendingLinkage);
  LLVMSetSection(list, "llvm.metadata");
  ir_list_free(&used);
}
