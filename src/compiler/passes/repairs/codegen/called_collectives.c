/* Makes barriers and shuffles safe in functions that a divided warp calls, on NVIDIA.
 *
 * For sm_90, ptxas has the lanes of a warp rejoin after such a collective only if it thinks that
 * they may have been scheduled apart, and it assumes that they have not been at a function's entry.
 * If they have, some lanes leave the function and reach the next collective while others have yet
 * to leave this one. Then a barrier opens too early, or the kernel faults. So the function gets a
 * sleep that never happens, which ptxas cannot rule out. */
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

/* Lanes that arrive at an aligned barrier are together by definition. */
static bool is_collective(LLVMValueRef instruction) {
  LLVMValueRef callee = ir_callee(instruction);
  return callee && ir_name_starts(callee, "llvm.nvvm.") && !strstr(ir_name(callee), ".aligned") &&
         (strstr(ir_name(callee), ".sync") || strstr(ir_name(callee), ".barrier."));
}

static bool has_collective(LLVMValueRef function) {
  IR_EACH_INSTRUCTION (instruction, function)
    if (is_collective(instruction))
      return true;
  return false;
}

/* Before sm_70 lanes run in lockstep, and cannot sleep. */
static bool can_sleep(LLVMValueRef function) {
  static const char key[] = "target-cpu";
  LLVMAttributeRef processor =
      LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, key, sizeof key - 1);
  unsigned length = 0;
  const char *name = processor ? LLVMGetStringAttributeValue(processor, &length) : "";
  return length <= strlen("sm_") || strtol(name + strlen("sm_"), NULL, 10) >= 70;
}

static void add_sleep(LLVMValueRef function) {
  static const char text[] =
      "{ .reg .b32 size; .reg .pred never; "
      "mov.u32 size, %dynamic_smem_size; setp.eq.u32 never, size, 0x7fffffff; "
      "@never nanosleep.u32 0; }";
  LLVMValueRef at = ir_first_instruction(function);
  while (LLVMIsAAllocaInst(at))
    at = LLVMGetNextInstruction(at);
  LLVMTypeRef nothing = LLVMVoidTypeInContext(LLVMGetTypeContext(LLVMTypeOf(function)));
  LLVMTypeRef type = LLVMFunctionType(nothing, NULL, 0, false);
  LLVMValueRef code = LLVMGetInlineAsm(type, text, sizeof text - 1, "", 0, true, false,
                                       LLVMInlineAsmDialectATT, false);
  LLVMBuilderRef builder = ir_builder_before(at);
  LLVMBuildCall2(builder, type, code, NULL, 0, "");
  LLVMDisposeBuilder(builder);
}

void lt_guard_called_collectives(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module)
    if (!ir_is_kernel(function) && has_collective(function) && can_sleep(function))
      add_sleep(function);
}
