/* Lets a lane spin on another lane of its warp in unoptimised code, on NVIDIA.
 *
 * ptxas gives a warp's other lanes a turn in a loop whose end depends on an atomic, but it does not
 * follow the value through memory. So an atomic whose result goes to a local variable is followed
 * by a sleep of no length, which gives them a turn too. */
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/barriers/wait_graph.h"
#include "compiler/passes/passes.h"

/* A called function's argument may point to a local of its caller. */
static bool may_be_local(LLVMValueRef address) {
  LLVMValueRef object = ir_underlying_object(address);
  return LLVMIsAAllocaInst(object) ||
         (LLVMIsAArgument(object) && !ir_is_kernel(LLVMGetParamParent(object)));
}

static bool reaches_local(LLVMValueRef value) {
  IR_EACH_USE (use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAStoreInst(user) && ir_operand_index(use) == 0 &&
        may_be_local(LLVMGetOperand(user, 1)))
      return true;
    if ((LLVMIsACastInst(user) || LLVMIsAExtractValueInst(user) || LLVMIsACmpInst(user) ||
         (LLVMIsABinaryOperator(user) && LLVMIsAConstant(LLVMGetOperand(user, 1)))) &&
        reaches_local(user))
      return true;
  }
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

void lt_sleep_after_hidden_polls(LLVMModuleRef module) {
  LLVMContextRef context = LLVMGetModuleContext(module);
  LLVMValueRef zero = LLVMConstNull(LLVMInt32TypeInContext(context));
  IR_EACH_FUNCTION (function, module)
    IR_EACH_INSTRUCTION (at, function)
      if (wait_is_poll(at) && reaches_local(at) && can_sleep(function)) {
        LLVMBuilderRef builder = ir_builder_before(LLVMGetNextInstruction(at));
        ir_build_call(builder, "llvm.nvvm.nanosleep", LLVMVoidTypeInContext(context), &zero, 1);
        LLVMDisposeBuilder(builder);
      }
}
