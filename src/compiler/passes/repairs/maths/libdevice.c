/* Links the functions of libdevice, NVIDIA's libm, that a program still lacks.
 *
 * clang links libdevice into each file before any pass runs, and flang does not link it at all. So
 * this pass resolves the `__nv_*` calls that intrinsics.c and Lighter's libm make. A program
 * without such calls never opens the library. */
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/common/library.h"
#include "compiler/passes/passes.h"

static LLVMValueRef first_libdevice_call(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module)
    if (LLVMIsDeclaration(function) && ir_name_starts(function, "__nv_"))
      IR_EACH_USE (use, function)
        if (LLVMIsAInstruction(LLVMGetUser(use)))
          return LLVMGetUser(use);
  return NULL;
}

/* Most `float` functions call __nvvm_reflect to ask whether to flush subnormal numbers. At the link
 * only the back end would resolve that call, and the optimiser would have to keep both versions. */
static void answer_flush_queries(LLVMModuleRef module) {
  static const char flag[] = "nvvm-reflect-ftz", question[] = "__CUDA_FTZ";
  LLVMMetadataRef setting = LLVMGetModuleFlag(module, flag, strlen(flag));
  LLVMValueRef answer = LLVMConstNull(LLVMInt32TypeInContext(LLVMGetModuleContext(module)));
  if (setting)
    LLVMGetMDNodeOperands(LLVMMetadataAsValue(LLVMGetModuleContext(module), setting), &answer);
  struct ir_list calls = ir_calls_of(LLVMGetNamedFunction(module, "__nvvm_reflect"));
  IR_EACH (call, calls) {
    const char *text = ir_string(LLVMGetOperand(call, 0));
    if (text && !strcmp(text, question)) {
      LLVMReplaceAllUsesWith(call, answer);
      LLVMInstructionEraseFromParent(call);
    }
  }
  ir_list_free(&calls);
}

void lt_link_libdevice(LLVMModuleRef module) {
  LLVMValueRef call = first_libdevice_call(module);
  if (!call)
    return;
  const char *path = getenv("LIGHTER_CC_LIBDEVICE");
  if (!path)
    path = "/usr/local/cuda/nvvm/libdevice/libdevice.10.bc";
  if (ir_link_library(module, path))
    answer_flush_queries(module);
  else
    ir_refuse(call,
              "this needs NVIDIA's libm, but %s cannot be read; link with `lighter cc`, or "
              "set LIGHTER_CC_LIBDEVICE to the path of libdevice.10.bc",
              path);
}
