/* Keeps some lanes of a warp from passing a barrier or shuffle twice while others pass it once, on
 * NVIDIA.
 *
 * On sm_90, lanes that arrive at such a collective at different times also leave it at different
 * times. If the first to leave come back to the same instruction, the others count as having
 * arrived again. Then a barrier opens too early, and later one hangs or faults. This has been seen
 * only where there are calls, which probably overwrite the register with which ptxas rejoins lanes.
 * So there, each collective is followed by a wait for the same lanes, which is another
 * instruction. */
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

#define WARP_BARRIER "llvm.nvvm.bar.warp.sync"

/* Returns the mask of the lanes that take part, or null if the instruction is no collective. Lanes
 * arrive at an aligned barrier together by definition. */
static LLVMValueRef lanes_of(LLVMValueRef instruction) {
  LLVMValueRef callee = ir_callee(instruction);
  if (!callee || !ir_name_starts(callee, "llvm.nvvm.") || strstr(ir_name(callee), ".aligned"))
    return NULL;
  if (ir_name_starts(callee, "llvm.nvvm.barrier.cta."))
    return LLVMConstAllOnes(LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(callee))));
  if (!strstr(ir_name(callee), ".sync"))
    return NULL;
  if (ir_name_starts(callee, "llvm.nvvm.redux."))
    return LLVMGetOperand(instruction, 1);
  bool has_mask =
      ir_name_starts(callee, "llvm.nvvm.shfl.") || ir_name_starts(callee, WARP_BARRIER) ||
      ir_name_starts(callee, "llvm.nvvm.vote.") || ir_name_starts(callee, "llvm.nvvm.match.");
  return has_mask ? LLVMGetOperand(instruction, 0) : NULL;
}

static bool has_calls(LLVMValueRef function) {
  IR_EACH_INSTRUCTION (at, function)
    if (LLVMIsACallInst(at) && !LLVMIsAInlineAsm(LLVMGetCalledValue(at)) &&
        !(ir_callee(at) && LLVMGetIntrinsicID(ir_callee(at))) &&
        !LLVMIsAUnreachableInst(LLVMGetNextInstruction(at)))
      return true;
  return false;
}

static void repair(LLVMValueRef function) {
  struct ir_list collectives = {0};
  IR_EACH_INSTRUCTION (instruction, function)
    if (lanes_of(instruction))
      ir_list_add(&collectives, instruction);
  IR_EACH (collective, collectives) {
    LLVMValueRef lanes = lanes_of(collective);
    LLVMBuilderRef builder = ir_builder_before(LLVMGetNextInstruction(collective));
    ir_build_call(builder, WARP_BARRIER,
                  LLVMVoidTypeInContext(LLVMGetTypeContext(LLVMTypeOf(lanes))), &lanes, 1);
    LLVMDisposeBuilder(builder);
  }
  ir_list_free(&collectives);
}

void lt_separate_collectives(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module)
    if (!ir_is_kernel(function) || has_calls(function))
      repair(function);
}
