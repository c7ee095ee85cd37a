/* Implements inline_calls.h with LLVM's always-inliner. The selected calls are marked
 * `alwaysinline`, and functions that had that attribute lose it meanwhile. */
#include "compiler/passes/teams/inline_calls.h"

/* Returns whether there is more to inline. A call that is still marked from an earlier round could
 * not be inlined. */
static bool mark_calls(LLVMValueRef caller, call_chooser *choose, const void *context) {
  bool has_marked = false;
  IR_EACH_INSTRUCTION (call, caller) {
    LLVMValueRef callee = ir_callee(call);
    if (!callee || LLVMIsDeclaration(callee) || ir_has_attribute(call, "lighter-inlined") ||
        !choose(context, call))
      continue;
    ir_remove_attribute(call, "noinline");
    ir_add_attribute(call, "alwaysinline");
    ir_add_attribute(call, "lighter-inlined");
    has_marked = true;
  }
  return has_marked;
}

void inline_chosen_calls(LLVMModuleRef module, struct ir_list callers, call_chooser *choose,
                         const void *context) {
  struct ir_list always_inlined = {0};
  IR_EACH_FUNCTION (function, module)
    if (ir_has_attribute(function, "alwaysinline")) {
      ir_remove_attribute(function, "alwaysinline");
      ir_list_add(&always_inlined, function);
    }
  for (bool has_more = true; has_more;) {
    has_more = false;
    IR_EACH (caller, callers)
      has_more |= mark_calls(caller, choose, context);
    if (has_more)
      ir_run_llvm_passes(module, "always-inline");
  }
  IR_EACH (function, always_inlined)
    ir_add_attribute(function, "alwaysinline");
  ir_list_free(&always_inlined);
}

struct filter {
  const struct call_graph *graph;
  call_filter *should_inline;
};

static bool passes_filter(const void *context, LLVMValueRef call) {
  const struct filter *filter = context;
  return !is_region(ir_callee(call)) && !call_graph_is_recursive(filter->graph, ir_callee(call)) &&
         filter->should_inline(filter->graph, call);
}

void inline_calls(LLVMModuleRef module, const struct call_graph *graph, struct ir_list callers,
                  call_filter *should_inline) {
  inline_chosen_calls(module, callers, passes_filter, &(struct filter){graph, should_inline});
}
