/* Exports a shared library's `declare target` functions from its image for the CPU device.
 *
 * clang hides them, so the link drops those that the library's own kernels do not call. A kernel of
 * another library would then get the host's function, which uses the host's variables. The runtime
 * links images with each other by what they export (omp/program/linking.h). */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/repairs/host_module.h"

static bool has_flag(LLVMModuleRef module, const char *name) {
  return LLVMGetModuleFlag(module, name, strlen(name));
}

void lt_export_functions(LLVMModuleRef device, LLVMModuleRef host) {
  if (ir_target_of(device) != IR_CPU_DEVICE || !has_flag(host, "PIC Level") ||
      has_flag(host, "PIE Level"))
    return;
  for (LLVMValueRef function = LLVMGetFirstFunction(device); function;
       function = LLVMGetNextFunction(function)) {
    LLVMValueRef on_host = LLVMGetNamedFunction(host, ir_name(function));
    if (!LLVMIsDeclaration(function) && LLVMGetLinkage(function) == LLVMExternalLinkage &&
        on_host && LLVMGetVisibility(on_host) != LLVMHiddenVisibility)
      LLVMSetVisibility(function, LLVMProtectedVisibility);
  }
}
