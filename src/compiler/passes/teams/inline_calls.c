#include "compiler/passes/teams/inline_calls.h"

/* Gives whether there is more to inline. A call that is marked already could not be inlined. */
static bool mark_calls(const struct call_graph *graph, LLVMValueRef caller,
                       call_filter *is_wanted) {
  bool has_marked = false;
  IR_EACH_INSTRUCTION (call, caller) {
    LLVMValueRef callee = ir_callee(call);
    if (!callee || LLVMIsDeclaration(callee) || is_region(callee) ||
        call_graph_is_recursive(graph, callee) || ir_has_attribute(call, "lighter-inlined") ||
        !is_wanted(graph, call))
      continue;
    ir_remove_attribute(call, "noinline");
    ir_add_attribute(call, "alwaysinline");
    ir_add_attribute(call, "lighter-inlined");
    has_marked = true;
  }
  return has_marked;
}

void inline_calls(LLVMModuleRef module, const struct call_graph *graph, struct ir_list callers,
                  call_filter *is_wanted) {
  struct ir_list held_back = {0};
  IR_EACH_FUNCTION (function, module)
    if (ir_has_attribute(function, "alwaysinline")) {
      ir_remove_attribute(function, "alwaysinline");
      ir_list_add(&held_back, function);
    }
  for (bool goes_on = true; goes_on;) {
    goes_on = false;
    IR_EACH (caller, callers)
      goes_on |= mark_calls(graph, caller, is_wanted);
    if (goes_on)
      ir_run_llvm_passes(module, "always-inline");
  }
  IR_EACH (function, held_back)
    ir_add_attribute(function, "alwaysinline");
  ir_list_free(&held_back);
}
