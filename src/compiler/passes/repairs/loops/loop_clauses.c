/* Passes the clauses of flang's loops to the device's runtime.
 *
 * flang calls __kmpc_for_static_loop_*, __kmpc_distribute_static_loop_* or
 * __kmpc_distribute_for_static_loop_* with the loop's body, a struct of what the body uses, and
 * chunks of 0 whatever the clauses say. The edit in compiler/flang/edits/constructs/schedules.c has
 * started the body with a call of __lighter_loop_clauses(bits, team's chunk, thread's chunk). Each
 * of those is a constant or comes from the struct, so the caller can read it too, and pass it on.
 */
#include <llvm-c/DebugInfo.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

enum { STRUCT = 2 };
enum { BITS, TEAM_CHUNK, THREAD_CHUNK };

static bool calls(LLVMValueRef instruction, const char *prefix) {
  LLVMValueRef callee = ir_callee(instruction);
  return callee && ir_name_starts(callee, prefix);
}

/* Repeats, ahead of the loop, how its body gets a value. */
static LLVMValueRef build_outside(LLVMBuilderRef builder, LLVMValueRef loop, LLVMValueRef value) {
  if (LLVMIsAArgument(value))
    return LLVMGetOperand(loop, STRUCT);
  if (!LLVMIsAInstruction(value))
    return value;
  LLVMValueRef copy = LLVMInstructionClone(value);
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    LLVMSetOperand(copy, i, build_outside(builder, loop, LLVMGetOperand(value, i)));
  LLVMInsertIntoBuilder(builder, copy);
  LLVMInstructionSetDebugLoc(copy, LLVMInstructionGetDebugLoc(loop));
  return copy;
}

static void pass_on(LLVMValueRef loop, unsigned index, LLVMValueRef value) {
  LLVMBuilderRef builder = ir_builder_before(loop);
  LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(loop, index));
  LLVMSetOperand(loop, index,
                 LLVMBuildIntCast2(builder, build_outside(builder, loop, value), type, false, ""));
  LLVMDisposeBuilder(builder);
}

static void edit_loop(LLVMValueRef loop, LLVMValueRef note) {
  bool has_both = calls(loop, "__kmpc_distribute_for_static_loop_");
  bool has_teams = has_both || calls(loop, "__kmpc_distribute_static_loop_");
  bool has_threads = has_both || calls(loop, "__kmpc_for_static_loop_");
  if (!has_teams && !has_threads)
    return;
  unsigned index = LLVMGetNumArgOperands(loop);
  pass_on(loop, --index, LLVMGetOperand(note, BITS));
  if (has_threads)
    pass_on(loop, --index, LLVMGetOperand(note, THREAD_CHUNK));
  if (has_teams)
    pass_on(loop, --index, LLVMGetOperand(note, TEAM_CHUNK));
}

void lt_pass_loop_clauses(LLVMModuleRef module) {
  struct ir_list notes = ir_calls_of(LLVMGetNamedFunction(module, "__lighter_loop_clauses"));
  IR_EACH (note, notes) {
    IR_EACH_USE (use, ir_function_of(note))
      edit_loop(LLVMGetUser(use), note);
    LLVMInstructionEraseFromParent(note);
  }
  ir_list_free(&notes);
}
