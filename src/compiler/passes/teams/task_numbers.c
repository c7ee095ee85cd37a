/* Removes the numbering of tasks from the kernels that use no nestable lock.
 *
 * The runtime gives each task a number, so that such a lock can tell its owner. The pass runs
 * twice. Before the kernels' shared memory is shared out, it removes the numbering from programs
 * that have no such lock at all. Once the runtime has been inlined, it can do so for single
 * kernels, apart from the code that they share with the others. */
#include "compiler/passes/common/set.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/teams/call_graph.h"

static void remove_numbering(LLVMValueRef function) {
  for (LLVMValueRef at = ir_first_instruction(function), next; at; at = next) {
    next = ir_next_instruction(at);
    if (!ir_callee(at) || !ir_name_starts(ir_callee(at), "lt_task_number_"))
      continue;
    if (LLVMGetFirstUse(at))
      LLVMReplaceAllUsesWith(at, LLVMGetUndef(LLVMTypeOf(at)));
    LLVMInstructionEraseFromParent(at);
  }
}

/* The call graph does not look into the runtime's entry points. */
static void add_with_callees(struct ir_set *functions, LLVMValueRef function) {
  if (!ir_set_add(functions, function))
    return;
  IR_EACH_INSTRUCTION (at, function)
    for (int i = 0; i < LLVMGetNumOperands(at); i++)
      if (LLVMIsAFunction(LLVMGetOperand(at, (unsigned)i)))
        add_with_callees(functions, LLVMGetOperand(at, (unsigned)i));
}

static void find_numbered(LLVMModuleRef module, struct ir_set *numbered) {
  static const char reader[] = "lt_nest_lock_identity";
  if (!LLVMGetNamedFunction(module, reader))
    return;
  struct call_graph graph = call_graph_build(module);
  IR_EACH_FUNCTION (kernel, module) {
    if (!ir_is_kernel(kernel))
      continue;
    struct ir_list reached = call_graph_reachable(&graph, kernel, false);
    if (ir_list_has_name(reached, reader))
      IR_EACH (function, reached)
        add_with_callees(numbered, function);
    ir_list_free(&reached);
  }
  call_graph_free(&graph);
}

void lt_remove_task_numbers(LLVMModuleRef module) {
  struct ir_set numbered = {0};
  find_numbered(module, &numbered);
  IR_EACH_FUNCTION (function, module)
    if (!ir_set_has(&numbered, function))
      remove_numbering(function);
  ir_set_free(&numbered);
}
