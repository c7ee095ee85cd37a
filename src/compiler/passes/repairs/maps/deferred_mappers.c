/* Repairs flang's deferred (`nowait`) constructs that map a derived type with a mapper, as any map
 * of an allocatable array of such a type does.
 *
 * The construct's task keeps copies of its arrays, and a proxy function passes those on. The proxy
 * passes the mappers before the sizes, but the function that it calls expects the sizes first. The
 * pass swaps the two arguments. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

/* Parameters of the function, after the thread's number, the base pointers and the begin
 * pointers. */
enum { SIZES = 3, MAPPERS };

/* Returns the index of the task's array that the address points to, or -1. */
static long long member_of(LLVMValueRef address) {
  LLVMValueRef index = LLVMIsAGetElementPtrInst(address)
                           ? LLVMGetOperand(address, (unsigned)LLVMGetNumOperands(address) - 1)
                           : NULL;
  return index && LLVMIsAConstantInt(index) ? LLVMConstIntGetSExtValue(index) : -1;
}

static void repair(LLVMValueRef call) {
  LLVMValueRef callee = ir_callee(call);
  if (!callee || LLVMCountParams(callee) <= MAPPERS ||
      !ir_name_starts(LLVMGetParam(callee, MAPPERS), ".offload_mappers"))
    return;
  LLVMValueRef mappers = LLVMGetOperand(call, SIZES), sizes = LLVMGetOperand(call, MAPPERS);
  if (member_of(mappers) == SIZES - 1 && member_of(sizes) == MAPPERS - 1) {
    LLVMSetOperand(call, SIZES, sizes);
    LLVMSetOperand(call, MAPPERS, mappers);
  }
}

void lt_repair_deferred_mappers(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module)
    if (ir_name_starts(function, ".omp_target_task_proxy_func"))
      IR_EACH_INSTRUCTION (instruction, function)
        repair(instruction);
}
