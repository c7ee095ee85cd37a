/* Forwards the clauses of flang's loops to the device runtime.
 *
 * flang calls __kmpc_for_static_loop_*, __kmpc_distribute_static_loop_* or
 * __kmpc_distribute_for_static_loop_* with the loop's body, a struct of what the body uses, and
 * chunk sizes of 0 whatever the clauses say. Lighter's HLFIR edit for schedules begins the body
 * with a marker call, __lighter_loop_clauses(bits, team's chunk, thread's chunk). Each argument is
 * a constant or comes from the struct, so the pass can recompute it in the caller, and pass it to
 * the runtime. */
#include <llvm-c/DebugInfo.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

enum { STRUCT = 2 };
enum { BITS, TEAM_CHUNK, THREAD_CHUNK };

static bool calls(LLVMValueRef instruction, const char *prefix) {
  LLVMValueRef callee = ir_callee(instruction);
  return callee && ir_name_starts(callee, prefix);
}

/* Clones, before the loop, the instructions with which its body computes a value. */
static LLVMValueRef clone_before_loop(LLVMBuilderRef builder, LLVMValueRef loop,
                                      LLVMValueRef value) {
  if (LLVMIsAArgument(value))
    return LLVMGetOperand(loop, STRUCT);
  if (!LLVMIsAInstruction(value))
    return value;
  LLVMValueRef copy = LLVMInstructionClone(value);
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    LLVMSetOperand(copy, i, clone_before_loop(builder, loop, LLVMGetOperand(value, i)));
  LLVMInsertIntoBuilder(builder, copy);
  LLVMInstructionSetDebugLoc(copy, LLVMInstructionGetDebugLoc(loop));
  return copy;
}

static void forward_argument(LLVMValueRef loop, unsigned index, LLVMValueRef value) {
  LLVMBuilderRef builder = ir_builder_before(loop);
  LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(loop, index));
  LLVMSetOperand(
      loop, index,
      LLVMBuildIntCast2(builder, clone_before_loop(builder, loop, value), type, false, ""));
  LLVMDisposeBuilder(builder);
}

static void edit_loop(LLVMValueRef loop, LLVMValueRef marker) {
  bool has_both = calls(loop, "__kmpc_distribute_for_static_loop_");
  bool has_teams = has_both || calls(loop, "__kmpc_distribute_static_loop_");
  bool has_threads = has_both || calls(loop, "__kmpc_for_static_loop_");
  if (!has_teams && !has_threads)
    return;
  unsigned index = LLVMGetNumArgOperands(loop);
  forward_argument(loop, --index, LLVMGetOperand(marker, BITS));
  if (has_threads)
    forward_argument(loop, --index, LLVMGetOperand(marker, THREAD_CHUNK));
  if (has_teams)
    forward_argument(loop, --index, LLVMGetOperand(marker, TEAM_CHUNK));
}

void lt_forward_loop_clauses(LLVMModuleRef module) {
  struct ir_list markers = ir_calls_of(LLVMGetNamedFunction(module, "__lighter_loop_clauses"));
  IR_EACH (marker, markers) {
    IR_EACH_USE (use, ir_function_of(marker))
      edit_loop(LLVMGetUser(use), marker);
    LLVMInstructionEraseFromParent(marker);
  }
  ir_list_free(&markers);
}
