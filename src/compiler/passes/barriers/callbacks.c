/* Lets one lane at a time run the program's code that a collective calls, if that code may wait: a
 * reduction's combiner, or the assignments of `copyprivate`. No lane can yield inside a collective.
 * But a lane that runs such code from start to end by itself has released its locks before the next
 * one wants them. */
#include "compiler/passes/barriers/barriers.h"

/* Returns a function of the same type, which has two pointers as its parameters. */
static LLVMValueRef add_wrapper(LLVMValueRef callback) {
  LLVMTypeRef type = LLVMGlobalGetValueType(callback);
  LLVMContextRef context = LLVMGetTypeContext(type);
  LLVMValueRef wrapper = ir_add_function_like(callback, "lighter_callback", type);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, wrapper, ""));
  LLVMValueRef arguments[] = {callback, LLVMGetParam(wrapper, 0), LLVMGetParam(wrapper, 1)};
  ir_build_call(builder, "__lighter_call_lane_by_lane", LLVMVoidTypeInContext(context), arguments,
                3);
  LLVMBuildRetVoid(builder);
  LLVMDisposeBuilder(builder);
  ir_add_debug_scope(wrapper, callback);
  return wrapper;
}

static void wrap_callbacks(const struct wait_graph *graph, LLVMValueRef call) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef callback = LLVMIsAFunction(LLVMGetOperand(call, i));
    if (wait_graph_traits(graph, callback) & WAIT_BY_POLLING && LLVMCountParams(callback) == 2)
      LLVMSetOperand(call, i, add_wrapper(callback));
  }
}

void barrier_serialise_callbacks(const struct wait_graph *graph, LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module) {
    if (!runtime_is_collective(function) || runtime_is_loop(function))
      continue;
    struct ir_list calls = ir_calls_of(function);
    IR_EACH (call, calls)
      wrap_callbacks(graph, call);
    ir_list_free(&calls);
  }
}
