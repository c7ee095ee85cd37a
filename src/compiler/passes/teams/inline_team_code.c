/* Inlines into each kernel the functions through which it reaches its parallel regions. It also
 * inlines functions with large locals, because a team has more memory for those than a thread has.
 *
 * kernel_modes.c can then see a team's code and variables in one function. What cannot be inlined,
 * as with recursion, stays a call, and that kernel is left generic. */
#include "compiler/passes/passes.h"
#include "compiler/passes/teams/inline_calls.h"

/* On AMD a class is passed and returned through a private pointer, which can only address the
 * stack. The object may be a team's variable that is about to move off the stack, and passing a
 * copy would break an object that points into itself. */
static bool needs_object_in_place(LLVMValueRef call) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    if (ir_is_private_pointer(LLVMGetOperand(call, i)) &&
        !ir_argument_attribute(call, i, "byval") && !ir_argument_attribute(call, i, "byref"))
      return true;
  return false;
}

static bool should_inline(const struct call_graph *graph, LLVMValueRef call) {
  LLVMValueRef callee = ir_callee(call);
  if (runtime_is_entry_point(callee) && !runtime_is_loop(callee))
    return false;
  return call_graph_traits_of_call(graph, call) &
             (CALL_STARTS_REGION | CALL_STARTS_KERNEL | CALL_HAS_LARGE_LOCAL) ||
         needs_object_in_place(call);
}

void lt_inline_team_code(LLVMModuleRef module) {
  if (!LLVMGetNamedFunction(module, "__lighter_start_spmd"))
    return;
  struct ir_list kernels = {0};
  IR_EACH_FUNCTION (function, module)
    if (ir_is_kernel(function))
      ir_list_add(&kernels, function);
  struct call_graph graph = call_graph_build(module);
  inline_calls(module, &graph, kernels, should_inline);
  call_graph_free(&graph);

  /* SROA splits up the structs in which flang passed variables to the inlined functions. */
  IR_EACH (kernel, kernels)
    ir_run_llvm_passes_on(kernel, "sroa");
  ir_list_free(&kernels);
}
