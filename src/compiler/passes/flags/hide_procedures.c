/* Hides Fortran procedures in a GPU's code, as clang hides functions.
 *
 * flang exports them. The link then keeps each, even once no kernel calls it, and AMD's warns that
 * such a procedure has no team whose memory it could use. */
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
