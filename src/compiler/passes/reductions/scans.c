/* Repairs or refuses `reduction(inscan)` on a worksharing loop.
 *
 * clang 22 stores each iteration's value in a buffer, and then sums that in ceil(log2(iterations))
 * rounds. It calls libm for ceil and log2, but does not link libm, so the pass computes the same
 * number with integers.
 *
 * For `parallel for`, the buffer is shared and one thread sums it. For a separate `for`, each
 * thread has a buffer, and after a barrier sums values that the others never stored there. Nothing
 * in the IR says which locals those buffers are, so the pass refuses that form in device code. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

static bool is_operation(LLVMValueRef value, LLVMOpcode opcode) {
  return value && LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == opcode;
}

/* Returns the conversion of the rounded logarithm to an integer, or null if the user wrote the
 * call. clang's own call is followed by a `sub nuw`, which no source code produces. If the count is
 * constant, the subtraction is folded away and the branch to the loop over rounds follows. */
static LLVMValueRef rounds_of(LLVMValueRef logarithm) {
  LLVMValueRef ceiling = ir_only_user(logarithm), rounds = ir_only_user(ceiling);
  if (!is_operation(rounds, LLVMFPToUI) || !ir_is_call_of(ceiling, "llvm.ceil.f64"))
    return NULL;
  LLVMValueRef count = LLVMGetOperand(logarithm, 0), next = LLVMGetNextInstruction(rounds);
  if (LLVMIsAConstantFP(count))
    return LLVMIsABranchInst(next) ? rounds : NULL;
  return is_operation(count, LLVMUIToFP) && is_operation(next, LLVMSub) && LLVMGetNUW(next) ? rounds
                                                                                            : NULL;
}

static bool follows_barrier(LLVMValueRef logarithm) {
  LLVMValueRef count = LLVMGetOperand(logarithm, 0);
  LLVMValueRef before = LLVMGetPreviousInstruction(LLVMIsAInstruction(count) ? count : logarithm);
  return before && ir_is_call_of(before, "__kmpc_barrier");
}

/* The number of rounds is the number of bits in count - 1. It is at least 1, because the loop over
 * rounds tests at its end. */
static void count_rounds(LLVMValueRef logarithm, LLVMValueRef rounds) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(rounds));
  LLVMTypeRef i64 = LLVMInt64TypeInContext(context);
  LLVMBuilderRef builder = ir_builder_before(logarithm);
  LLVMValueRef count = LLVMBuildFPToUI(builder, LLVMGetOperand(logarithm, 0), i64, "");
  LLVMValueRef one = LLVMConstInt(i64, 1, false);
  LLVMValueRef arguments[] = {LLVMBuildOr(builder, LLVMBuildSub(builder, count, one, ""), one, ""),
                              LLVMConstNull(LLVMInt1TypeInContext(context))};
  LLVMValueRef zeros = ir_build_call(builder, "llvm.ctlz.i64", i64, arguments, 2);
  LLVMValueRef bits =
      LLVMBuildSub(builder, LLVMConstInt(i64, LLVMGetIntTypeWidth(i64), false), zeros, "");
  LLVMReplaceAllUsesWith(rounds, LLVMBuildIntCast2(builder, bits, LLVMTypeOf(rounds), false, ""));
  LLVMDisposeBuilder(builder);
  LLVMValueRef ceiling = LLVMGetOperand(rounds, 0);
  LLVMInstructionEraseFromParent(rounds);
  LLVMInstructionEraseFromParent(ceiling);
  LLVMInstructionEraseFromParent(logarithm);
}

void lt_repair_scans(LLVMModuleRef module) {
  struct ir_list calls = ir_calls_of(LLVMGetNamedFunction(module, "llvm.log2.f64"));
  IR_EACH (logarithm, calls) {
    LLVMValueRef rounds = rounds_of(logarithm);
    if (!rounds)
      continue;
    if (follows_barrier(logarithm) && ir_target_of(module) != IR_HOST)
      ir_refuse(logarithm, "clang gets reduction(inscan) wrong on a `for` that is not combined "
                           "with its `parallel`; write `parallel for reduction(inscan, ...)`");
    count_rounds(logarithm, rounds);
  }
  ir_list_free(&calls);
}
