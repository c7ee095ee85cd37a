/* Gives Fortran procedures hidden visibility in GPU code, as clang does for functions.
 *
 * flang exports them. The link then keeps each one even if no kernel calls it, and AMD's linker
 * warns that such a procedure uses shared memory without a kernel. Kernels stay visible. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

void lt_hide_procedures(LLVMModuleRef module) {
  if (!ir_is_from_flang(module))
    return;
  IR_EACH_FUNCTION (function, module)
    if (!LLVMIsDeclaration(function) && !ir_is_kernel(function) &&
        LLVMGetLinkage(function) != LLVMInternalLinkage &&
        LLVMGetLinkage(function) != LLVMPrivateLinkage)
      LLVMSetVisibility(function, LLVMHiddenVisibility);
}
