/* Builds the call graph, and propagates each function's traits to its callers. Tarjan's algorithm
 * finds the recursive functions, which share their traits. */
#include "compiler/passes/teams/call_graph.h"

#include <stdlib.h>
#include <string.h>

#include "compiler/passes/teams/move_local.h"

enum { LARGE_LOCAL = 2048 };

/* Node 0 stands for any indirect call, and calls every function whose address is taken. */
struct call_node {
  LLVMValueRef function;
  struct ir_list callees; /* null is node 0 */
  unsigned traits;
  bool is_recursive;

  /* The state of Tarjan's algorithm. */
  size_t order, low_link;
  struct call_node *below;
  bool is_on_stack;
};

static struct call_node *node_of(const struct call_graph *graph, LLVMValueRef function) {
  return &graph->nodes[function ? ir_map_get(&graph->index, function) : 0];
}

LLVMValueRef call_target(LLVMValueRef call) {
  LLVMValueRef target = LLVMGetCalledValue(call);
  while (LLVMIsAGlobalAlias(target))
    target = LLVMAliasGetAliasee(target);
  return LLVMIsAFunction(target);
}

static bool is_address_taken(LLVMValueRef value) {
  IR_EACH_USE (use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGlobalAlias(user)) {
      if (is_address_taken(user))
        return true;
    } else if (!LLVMIsACallInst(user) ||
               (use != LLVMGetOperandUse(user, LLVMGetNumArgOperands(user)) &&
                !(call_target(user) && runtime_is_entry_point(call_target(user))))) {
      return true;
    }
  }
  return false;
}

static void add_callees(struct ir_list *callees, LLVMValueRef call) {
  LLVMValueRef target = call_target(call);
  if (LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
    return;
  ir_list_add(callees, target);
  if (!target || !runtime_is_entry_point(target))
    return;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    if (LLVMIsAFunction(LLVMGetOperand(call, i)))
      ir_list_add(callees, LLVMGetOperand(call, i));
  if (ir_is_call_of(call, "__kmpc_omp_task_alloc")) /* the task's record names its destructor */
    ir_list_add(callees, NULL);
}

/* Inline assembly without side effects can read a thread's number only from a named register, such
 * as %tid. */
static bool is_divergent_assembly(LLVMValueRef call) {
  LLVMValueRef assembly = LLVMIsAInlineAsm(LLVMGetCalledValue(call));
  size_t size;
  return assembly && (LLVMGetInlineAsmHasSideEffects(assembly) ||
                      strchr(LLVMGetInlineAsmAsmString(assembly, &size), '%'));
}

static unsigned own_traits(LLVMValueRef function) {
  if (is_region(function))
    return CALL_STARTS_REGION;
  if (!strcmp(ir_name(function), "__kmpc_target_init"))
    return CALL_STARTS_KERNEL;
  if (runtime_changes_state(function))
    return CALL_CHANGES_STATE;
  if (runtime_is_entry_point(function))
    return (runtime_is_uniform(function) ? 0 : CALL_IS_DIVERGENT) |
           (runtime_is_collective(function) ? CALL_WAITS : 0);
  bool is_divergent = ir_has_attribute(function, "convergent") ||
                      ir_name_starts(function, "llvm.nvvm.read.ptx.sreg.") ||
                      ir_name_starts(function, "llvm.amdgcn.workitem.") ||
                      ir_name_starts(function, "llvm.amdgcn.mbcnt.");
  return LLVMGetIntrinsicID(function) && is_divergent ? CALL_IS_DIVERGENT : 0;
}

static void scan_function(struct call_graph *graph, struct call_node *node) {
  node->traits = own_traits(node->function);
  if (runtime_is_entry_point(node->function))
    return;
  if (is_address_taken(node->function) && !ir_is_kernel(node->function))
    ir_list_add(&graph->nodes[0].callees, node->function);
  IR_EACH_INSTRUCTION (instruction, node->function) {
    if (LLVMIsAAllocaInst(instruction) && local_is_static(instruction) &&
        local_size(instruction) > LARGE_LOCAL)
      node->traits |= CALL_HAS_LARGE_LOCAL;
    if (!LLVMIsACallInst(instruction))
      continue;
    add_callees(&node->callees, instruction);
    node->traits |= is_divergent_assembly(instruction) ? CALL_IS_DIVERGENT : 0;
  }
}

struct search {
  const struct call_graph *graph;
  struct call_node *top;
  size_t visited;
};

/* The functions of a cycle, which are on the stack from `root` up, can all reach each other. */
static void close_component(struct search *search, struct call_node *root) {
  unsigned traits = 0;
  for (struct call_node *node = search->top; node != root->below; node = node->below)
    traits |= node->traits;
  for (struct call_node *node = search->top; node != root->below; node = node->below) {
    node->traits = is_region(node->function) ? CALL_STARTS_REGION : traits;
    node->is_recursive |= search->top != root;
    node->is_on_stack = false;
  }
  search->top = root->below;
}

static void visit(struct search *search, struct call_node *node) {
  node->order = node->low_link = ++search->visited;
  node->below = search->top;
  node->is_on_stack = true;
  search->top = node;
  for (size_t i = 0; i < node->callees.count; i++) {
    struct call_node *callee = node_of(search->graph, node->callees.items[i]);
    if (!callee->order)
      visit(search, callee);
    if (callee->is_on_stack && callee->low_link < node->low_link)
      node->low_link = callee->low_link;
    node->is_recursive |= callee == node;
    node->traits |= callee->traits;
  }
  if (node->low_link == node->order)
    close_component(search, node);
}

struct call_graph call_graph_build(LLVMModuleRef module) {
  struct call_graph graph = {.count = 1};
  IR_EACH_FUNCTION (function, module)
    ir_map_set(&graph.index, function, graph.count++);
  graph.nodes = ir_allocate(graph.count, sizeof *graph.nodes);
  IR_EACH_FUNCTION (function, module) {
    node_of(&graph, function)->function = function;
    scan_function(&graph, node_of(&graph, function));
  }
  struct search search = {.graph = &graph};
  for (size_t i = 0; i < graph.count; i++)
    if (!graph.nodes[i].order)
      visit(&search, &graph.nodes[i]);
  return graph;
}

void call_graph_free(struct call_graph *graph) {
  for (size_t i = 0; i < graph->count; i++)
    ir_list_free(&graph->nodes[i].callees);
  free(graph->nodes);
  ir_map_free(&graph->index);
}

/* A function that was declared after the graph was made has only its own traits. */
unsigned call_graph_traits(const struct call_graph *graph, LLVMValueRef function) {
  const struct call_node *node = node_of(graph, function);
  return node->function == function ? node->traits : own_traits(function);
}

unsigned call_graph_traits_of_call(const struct call_graph *graph, LLVMValueRef call) {
  struct ir_list callees = {0};
  add_callees(&callees, call);
  unsigned traits = is_divergent_assembly(call) ? CALL_IS_DIVERGENT : 0;
  for (size_t i = 0; i < callees.count; i++)
    traits |= call_graph_traits(graph, callees.items[i]);
  ir_list_free(&callees);
  return traits;
}

bool call_graph_is_recursive(const struct call_graph *graph, LLVMValueRef function) {
  const struct call_node *node = node_of(graph, function);
  return node->function == function && node->is_recursive;
}

struct reach {
  const struct call_graph *graph;
  struct ir_list functions;
  struct ir_map is_listed;
};

static void list_callees(struct reach *reach, const struct call_node *node) {
  for (size_t i = 0; i < node->callees.count; i++) {
    const struct call_node *callee = node_of(reach->graph, node->callees.items[i]);
    if (ir_map_get(&reach->is_listed, callee))
      continue;
    ir_map_set(&reach->is_listed, callee, true);
    if (callee->function)
      ir_list_add(&reach->functions, callee->function);
    else
      list_callees(reach, callee);
  }
}

struct ir_list call_graph_reachable(const struct call_graph *graph, LLVMValueRef kernel,
                                    bool team_code_only) {
  struct reach reach = {.graph = graph};
  ir_list_add(&reach.functions, kernel);
  IR_EACH (function, reach.functions)
    if (!team_code_only || !is_region(function))
      list_callees(&reach, node_of(graph, function));
  ir_map_free(&reach.is_listed);
  return reach.functions;
}
