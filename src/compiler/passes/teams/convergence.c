/* Tells the optimiser that any function of an OpenMP program may wait for other threads.
 *
 * flang marks no function for NVIDIA as convergent, and both compilers leave the mark off most of
 * the runtime's entry points. The optimiser may then copy a call into both arms of a branch, after
 * which a warp's lanes wait at different barriers. The mark only forbids, and LLVM removes it from
 * functions that it can see do not need it.
 *
 * Kernels are also marked as having been through this stage, which the link asks for. */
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
