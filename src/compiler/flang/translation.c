/* Repairs the local variables that flang creates as it translates OpenMP to LLVM IR. The repairs
 * apply to all GPU code, and to mappers on the host.
 *
 * - For `sections` and `depend` on AMD, flang passes the runtime addresses in the private address
 *   space, which is invalid IR. Each address gets a cast.
 * - The scratch value of an `atomic` may be allocated in the function that encloses an outlined
 *   loop, so that all threads seem to share it. The loop's body gets its own.
 * - Some locals of a fixed size are not allocated in their function's entry block, so they stay in
 *   memory and count as locals of run-time size. They move to the entry block, which is safe
 *   because Fortran never has two instances of one alive in the same call. On the host this matters
 *   in a mapper, whose stack would grow with each element of an array. */
#include "compiler/flang/translation.h"

#include <llvm-c/Core.h>
#include <stdbool.h>
#include <string.h>

static bool name_starts(LLVMValueRef value, const char *start) {
  size_t length;
  return !strncmp(LLVMGetValueName2(value, &length), start, strlen(start));
}

static void cast_arguments(LLVMBuilderRef builder, LLVMValueRef call) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  if (!name_starts(callee, "__kmpc_for_static_init") && !name_starts(callee, "__kmpc_omp_"))
    return;
  LLVMPositionBuilderBefore(builder, call);
  for (unsigned i = 0; i < LLVMCountParams(callee); i++)
    if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, i))) == LLVMPointerTypeKind)
      LLVMSetOperand(call, i,
                     LLVMBuildPointerCast(builder, LLVMGetOperand(call, i),
                                          LLVMTypeOf(LLVMGetParam(callee, i)), ""));
}

/* An outlined function receives its variables in a struct. The instructions that store and load
 * them are named with a prefix and the variable's name. */
static bool passes_scratch(LLVMValueRef value, const char *prefix) {
  size_t length;
  return name_starts(value, prefix) && strstr(LLVMGetValueName2(value, &length), ".new.val");
}

static void repair(LLVMBuilderRef builder, LLVMBasicBlockRef entry, LLVMValueRef at) {
  enum { LARGEST_ATOMIC = 16 };
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(entry));
  LLVMSetCurrentDebugLocation2(builder, NULL);
  if (LLVMIsACallInst(at)) {
    cast_arguments(builder, at);
  } else if (LLVMIsAStoreInst(at) && passes_scratch(LLVMGetOperand(at, 1), "gep_")) {
    LLVMInstructionEraseFromParent(at);
  } else if (LLVMIsALoadInst(at) && passes_scratch(at, "loadgep_")) {
    LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetTypeContext(LLVMTypeOf(at)));
    LLVMValueRef own = LLVMBuildAlloca(builder, LLVMArrayType2(byte, LARGEST_ATOMIC), "x.new.val");
    LLVMSetAlignment(own, LARGEST_ATOMIC);
    LLVMReplaceAllUsesWith(at, LLVMBuildPointerCast(builder, own, LLVMTypeOf(at), ""));
    LLVMInstructionEraseFromParent(at);
  } else if (LLVMIsAAllocaInst(at) && LLVMIsAConstantInt(LLVMGetOperand(at, 0)) &&
             LLVMGetInstructionParent(at) != entry) {
    LLVMInstructionRemoveFromParent(at);
    LLVMInsertIntoBuilder(builder, at);
  }
}

void lt_repair_translation(LLVMModuleRef module) {
  const char *triple = LLVMGetTarget(module);
  bool is_gpu = strstr(triple, "amdgcn") || strstr(triple, "nvptx");
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function))
    if (is_gpu || name_starts(function, ".omp_mapper."))
      for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
           block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block), next; at; at = next) {
          next = LLVMGetNextInstruction(at);
          repair(builder, LLVMGetEntryBasicBlock(function), at);
        }
  LLVMDisposeBuilder(builder);
}
