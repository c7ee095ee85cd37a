/* Implements wait_graph.h. It lists the program's calls, and then passes traits from callees to
 * callers until none changes. */
#include "compiler/passes/barriers/wait_graph.h"

#include <string.h>

#include "compiler/passes/teams/call_graph.h"

bool wait_is_in_runtime(LLVMValueRef function) {
  return function && ir_has_attribute(function, "lighter-runtime");
}

bool wait_is_fence(LLVMValueRef instruction) {
  return LLVMIsAFenceInst(instruction) || ir_is_call_of(instruction, "__kmpc_flush");
}

bool wait_is_poll(LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction))
    return (LLVMGetOrdering(instruction) || LLVMGetVolatile(instruction)) &&
           !LLVMIsAAllocaInst(ir_underlying_object(LLVMGetOperand(instruction, 0)));
  if (LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction))
    return LLVMGetFirstUse(instruction);
  LLVMValueRef callee = ir_callee(instruction);
  return wait_is_fence(instruction) ||
         (callee && (ir_name_starts(callee, "omp_test_") || ir_name_starts(callee, "__atomic_") ||
                     ir_name_starts(callee, "llvm.amdgcn.atomic.")));
}

/* Of the functions that the runtime is passed, it keeps only those of tasks. */
static bool is_pointed_to(LLVMValueRef value) {
  IR_EACH_USE (use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGlobalAlias(user)) {
      if (is_pointed_to(user))
        return true;
    } else if (!LLVMIsACallInst(user)) {
      return true;
    } else if (use != LLVMGetOperandUse(user, LLVMGetNumArgOperands(user))) {
      LLVMValueRef callee = call_target(user);
      if (!runtime_is_entry_point(callee) || strstr(ir_name(callee), "task"))
        return true;
    }
  }
  return false;
}

struct ir_list wait_graph_callees(const struct wait_graph *graph, LLVMValueRef instruction) {
  struct ir_list callees = {0};
  if (!LLVMIsACallInst(instruction))
    return callees;
  LLVMValueRef target = call_target(instruction), called = LLVMGetCalledValue(instruction);
  if (target)
    ir_list_add(&callees, target);
  if (runtime_is_loop(target) && LLVMIsAFunction(LLVMGetOperand(instruction, 1)))
    ir_list_add(&callees, LLVMGetOperand(instruction, 1));
  if (target || LLVMIsAInlineAsm(called) ||
      (LLVMIsAArgument(called) && runtime_is_loop(ir_function_of(instruction))))
    return callees;
  IR_EACH (function, graph->pointed_to)
    if (LLVMGlobalGetValueType(function) == LLVMGetCalledFunctionType(instruction))
      ir_list_add(&callees, function);
  return callees;
}

unsigned wait_graph_traits(const struct wait_graph *graph, LLVMValueRef function) {
  return function ? (unsigned)ir_map_get(&graph->traits, function) : 0;
}

static unsigned own_traits(LLVMValueRef function) {
  if (runtime_is_collective(function))
    return WAIT_AT_COLLECTIVE;
  if (!strcmp(ir_name(function), YIELD_FUNCTION))
    return WAIT_IN_RUNTIME;
  if (!wait_is_in_runtime(function))
    IR_EACH_INSTRUCTION (at, function)
      if (wait_is_poll(at))
        return WAIT_BY_POLLING | WAIT_POLLS_ITSELF;
  return 0;
}

static unsigned traits_through(const struct wait_graph *graph, LLVMValueRef caller,
                               LLVMValueRef callee) {
  unsigned traits = wait_graph_traits(graph, callee) & ~WAIT_POLLS_ITSELF;
  if (traits & WAIT_IN_RUNTIME && !wait_is_in_runtime(caller))
    traits = (traits & ~WAIT_IN_RUNTIME) | WAIT_BY_POLLING | WAIT_POLLS_ITSELF;
  if (is_region(caller) || runtime_is_entry_point(caller))
    traits &= ~WAIT_AT_COLLECTIVE;
  return traits;
}

/* Appends the function's callees to `callees`, and the function once for each to `callers`. */
static void add_edges(const struct wait_graph *graph, LLVMValueRef function,
                      struct ir_list *callers, struct ir_list *callees) {
  struct ir_map is_listed = {0};
  IR_EACH_INSTRUCTION (at, function) {
    struct ir_list called = wait_graph_callees(graph, at);
    IR_EACH (callee, called)
      if (!LLVMIsDeclaration(callee) && !ir_map_get(&is_listed, callee)) {
        ir_map_set(&is_listed, callee, true);
        ir_list_add(callers, function);
        ir_list_add(callees, callee);
      }
    ir_list_free(&called);
  }
  ir_map_free(&is_listed);
}

struct wait_graph wait_graph_build(LLVMModuleRef module) {
  struct wait_graph graph = {0};
  IR_EACH_FUNCTION (function, module)
    if (!ir_is_kernel(function) && !runtime_is_entry_point(function) && is_pointed_to(function))
      ir_list_add(&graph.pointed_to, function);
  struct ir_list callers = {0}, callees = {0};
  IR_EACH_FUNCTION (function, module) {
    ir_map_set(&graph.traits, function, own_traits(function));
    if (!runtime_is_collective(function))
      add_edges(&graph, function, &callers, &callees);
  }
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (size_t i = 0; i < callers.count; i++) {
      unsigned before = wait_graph_traits(&graph, callers.items[i]);
      unsigned after = before | traits_through(&graph, callers.items[i], callees.items[i]);
      ir_map_set(&graph.traits, callers.items[i], after);
      has_changed |= after != before;
    }
  }
  ir_list_free(&callers);
  ir_list_free(&callees);
  return graph;
}

void wait_graph_free(struct wait_graph *graph) {
  ir_map_free(&graph->traits);
  ir_list_free(&graph->pointed_to);
}
