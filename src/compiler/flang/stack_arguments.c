/* Repairs the IR of `sections` for AMD, before LLVM verifies it.
 *
 * flang passes the runtime the addresses of locals as they are, in the stack's own address space,
 * where the runtime's function takes generic pointers. Here each such argument gets its cast. */
#include "compiler/flang/stack_arguments.h"

#include <llvm-c/Core.h>
#include <stddef.h>

static void cast_arguments(LLVMBuilderRef builder, LLVMValueRef call) {
  LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
  for (unsigned i = 0; callee && i < LLVMCountParams(callee) && i < LLVMGetNumArgOperands(call);
       i++) {
    LLVMValueRef argument = LLVMGetOperand(call, i);
    LLVMTypeRef wanted = LLVMTypeOf(LLVMGetParam(callee, i));
    if (LLVMIsAAllocaInst(argument) && LLVMTypeOf(argument) != wanted &&
        LLVMGetTypeKind(wanted) == LLVMPointerTypeKind) {
      LLVMPositionBuilderBefore(builder, call);
      LLVMSetOperand(call, i, LLVMBuildAddrSpaceCast(builder, argument, wanted, ""));
    }
  }
}

void lt_cast_stack_arguments(LLVMModuleRef module) {
  LLVMValueRef function = LLVMGetNamedFunction(module, "__kmpc_for_static_init_4u");
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  for (LLVMUseRef use = function ? LLVMGetFirstUse(function) : NULL; use; use = LLVMGetNextUse(use))
    if (LLVMIsACallInst(LLVMGetUser(use)))
      cast_arguments(builder, LLVMGetUser(use));
  LLVMDisposeBuilder(builder);
}
