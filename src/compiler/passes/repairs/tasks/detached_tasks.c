/* Makes a Fortran task with `detach` wait for its event.
 *
 * flang asks libomp for the event, but does not mark the task as detachable. So the task completes
 * when its body ends, tasks that depend on it start too soon, and omp_fulfill_event uses freed
 * memory. The pass sets the missing flag where the task is allocated.
 *
 * The task also needs the event's handle. Lighter's edit for tasks has put the result of a marker
 * call among the task's variables, which flang copies just after it has asked for the event. The
 * pass stores the handle there. */
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

enum { TASK = 2 };  /* an argument of __kmpc_task_allow_completion_event */
enum { FLAGS = 2 }; /* an argument of __kmpc_omp_task_alloc */
enum { IS_DETACHED = 0x40 };

static void repair(LLVMValueRef request) {
  LLVMValueRef task = LLVMGetOperand(request, TASK);
  if (!ir_is_call_of(task, "__kmpc_omp_task_alloc"))
    return;
  LLVMValueRef flags = LLVMGetOperand(task, FLAGS);
  LLVMBuilderRef builder = ir_builder_before(task);
  LLVMSetOperand(
      task, FLAGS,
      LLVMBuildOr(builder, flags, LLVMConstInt(LLVMTypeOf(flags), IS_DETACHED, false), ""));
  LLVMDisposeBuilder(builder);
}

static void replace_marker(LLVMValueRef marker) {
  for (LLVMUseRef use; (use = LLVMGetFirstUse(marker));) {
    LLVMValueRef store = LLVMGetUser(use), request = store;
    while (!ir_is_call_of(request, "__kmpc_task_allow_completion_event"))
      request = ir_next_instruction(request);
    LLVMBuilderRef builder = ir_builder_before(LLVMGetNextInstruction(request));
    LLVMBuildStore(builder, LLVMBuildPtrToInt(builder, request, LLVMTypeOf(marker), ""),
                   LLVMGetOperand(store, 1));
    LLVMDisposeBuilder(builder);
    LLVMInstructionEraseFromParent(store);
  }
  LLVMInstructionEraseFromParent(marker);
}

void lt_repair_detached_tasks(LLVMModuleRef module) {
  ir_each_call_with_prefix(module, "__lighter_task_event", replace_marker);
  ir_each_call_with_prefix(module, "__kmpc_task_allow_completion_event", repair);
}
