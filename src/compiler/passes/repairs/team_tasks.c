/* Repairs tasks that a team makes outside any parallel region, on a CPU.
 *
 * libomp has nowhere to queue such a task unless the team can have only one thread, and crashes. So
 * a `teams` construct whose own code makes tasks asks for teams of one thread, which any may get.
 */
#include "compiler/passes/ir.h"
#include "compiler/passes/passes.h"

/* Arguments of __kmpc_fork_teams. */
enum { WHERE = 0, COUNT, BODY };

static void repair(LLVMValueRef fork) {
  LLVMValueRef body = LLVMIsAFunction(LLVMGetOperand(fork, BODY));
  if (!body)
    return;
  struct ir_list team_code = ir_functions_reached(body, false);
  bool makes_tasks = ir_list_has_name(team_code, "__kmpc_omp_task_alloc");
  ir_list_free(&team_code);
  if (!makes_tasks)
    return;
  LLVMTypeRef i32 = LLVMTypeOf(LLVMGetOperand(fork, COUNT));
  LLVMValueRef where = LLVMGetOperand(fork, WHERE), one = LLVMConstInt(i32, 1, false);
  IR_EACH_INSTRUCTION (push, ir_function_of(fork))
    if (ir_callee(push) && ir_name_starts(ir_callee(push), "__kmpc_push_num_teams")) {
      LLVMValueRef next = push;
      while (next && !ir_is_call_of(next, "__kmpc_fork_teams"))
        next = ir_next_instruction(next);
      if (next == fork) {
        LLVMSetOperand(push, LLVMGetNumArgOperands(push) - 1, one);
        return;
      }
    }
  LLVMBuilderRef builder = ir_builder_before(fork);
  LLVMValueRef thread = ir_build_call(builder, "__kmpc_global_thread_num", i32, &where, 1);
  ir_build_call(builder, "__kmpc_push_num_teams", LLVMTypeOf(fork),
                (LLVMValueRef[]){where, thread, LLVMConstNull(i32), one}, 4);
  LLVMDisposeBuilder(builder);
}

void lt_repair_team_tasks(LLVMModuleRef module) {
  ir_each_call_starting(module, "__kmpc_fork_teams", repair);
}
