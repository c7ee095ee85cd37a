/* Marks the functions of an OpenMP program as convergent, which tells the optimiser that they may
 * wait for other threads.
 *
 * flang marks no function for NVIDIA, and both compilers leave the attribute off most of the
 * runtime's entry points. The optimiser may then copy a call into both arms of a branch, after
 * which a warp's lanes wait at different barriers. The attribute only forbids transformations, and
 * LLVM removes it from functions that provably do not need it.
 *
 * The pass also marks kernels as having been through the compile stage, which kernel_modes.c checks
 * at the link. */
#include "compiler/passes/passes.h"
#include "compiler/passes/teams/runtime.h"

void lt_mark_convergent(LLVMModuleRef module) {
  if (!ir_is_openmp_device(module))
    return;
  IR_EACH_FUNCTION (function, module)
    if (!LLVMGetIntrinsicID(function) &&
        (!LLVMIsDeclaration(function) || ir_call_may_write(function)))
      ir_add_attribute(function, "convergent");
  IR_EACH_FUNCTION (function, module)
    if (ir_is_kernel(function))
      ir_add_attribute(function, COMPILED_ATTRIBUTE);
}
