/* Finds the parallel regions in which a collective may be under divergent control flow.
 *
 * A value is divergent if it may differ between threads. A block is divergent if it lies between a
 * divergent branch and its post-dominator. Anything in a thread's private memory is divergent. A
 * plain load from a uniform address is not, or the program would have a data race. */
#include "compiler/passes/barriers/barriers.h"
#include "compiler/passes/common/control_flow.h"

struct search {
  const struct call_graph *graph;
  struct ir_list functions; /* the region, and those of its callees that wait */
  struct ir_map is_searched;
  struct ir_list values; /* the divergent ones */
  struct ir_map is_divergent;
  bool may_diverge;
};

/* Whether the instruction is a collective, or a call that may reach one. */
static bool call_waits(const struct call_graph *graph, LLVMValueRef instruction) {
  if (!LLVMIsACallInst(instruction))
    return false;
  LLVMValueRef callee = call_target(instruction);
  if (callee && runtime_is_entry_point(callee))
    return runtime_is_collective(callee);
  return call_graph_traits_of_call(graph, instruction) & CALL_WAITS;
}

bool barrier_is_chunk_request(LLVMValueRef instruction) {
  return ir_callee(instruction) && ir_name_starts(ir_callee(instruction), "__kmpc_dispatch_next_");
}

/* Checks an instruction that lanes may reach separately. */
static void check_call(struct search *search, LLVMValueRef instruction) {
  if (call_waits(search->graph, instruction) && !barrier_is_chunk_request(instruction))
    search->may_diverge = true;
}

static void mark_divergent(struct search *search, LLVMValueRef value) {
  if (ir_map_get(&search->is_divergent, value))
    return;
  ir_map_set(&search->is_divergent, value, true);
  ir_list_add(&search->values, value);
}

static bool is_divergence_source(const struct call_graph *graph, LLVMValueRef instruction) {
  if (LLVMIsALoadInst(instruction))
    return LLVMGetVolatile(instruction) || LLVMGetOrdering(instruction);
  if (!LLVMIsACallInst(instruction))
    return LLVMIsAAllocaInst(instruction) || LLVMIsAAtomicRMWInst(instruction) ||
           LLVMIsAAtomicCmpXchgInst(instruction);
  LLVMValueRef callee = call_target(instruction);
  if (callee && LLVMGetIntrinsicID(callee))
    return call_graph_traits(graph, callee) & CALL_IS_DIVERGENT;
  return !runtime_is_uniform_in_region(callee);
}

/* Arguments are not tracked through an indirect or a recursive call, so those count as
 * divergent. */
static void add_callee(struct search *search, LLVMValueRef callee) {
  if (!callee || call_graph_is_recursive(search->graph, callee)) {
    search->may_diverge = true;
  } else if (!runtime_is_entry_point(callee) && !ir_map_get(&search->is_searched, callee)) {
    ir_map_set(&search->is_searched, callee, true);
    ir_list_add(&search->functions, callee);
  }
}

/* Whether this is the test for taking part in the region. Threads that fail it run none of the
 * region's collectives, so it does not count as divergent. */
static bool tests_membership(LLVMValueRef test) {
  if (!LLVMIsAICmpInst(test) || !LLVMIsAConstantInt(LLVMGetOperand(test, 1)) ||
      !ir_is_call_of(LLVMGetOperand(test, 0), "__lighter_parallel_begin"))
    return false;
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(test);
  long long bound = LLVMConstIntGetSExtValue(LLVMGetOperand(test, 1));
  return predicate == LLVMIntSGT ? bound == -1
                                 : (predicate == LLVMIntSGE || predicate == LLVMIntSLT) && !bound;
}

static void propagate_to_user(struct search *search, LLVMUseRef use) {
  LLVMValueRef user = LLVMGetUser(use);
  LLVMValueRef callee = LLVMIsACallInst(user) ? call_target(user) : NULL;
  if (callee && ir_map_get(&search->is_searched, callee) &&
      ir_operand_index(use) < LLVMCountParams(callee))
    mark_divergent(search, LLVMGetParam(callee, ir_operand_index(use)));
  if (!runtime_is_uniform_in_region(callee) && !tests_membership(user))
    mark_divergent(search, user);
}

static void propagate_over_branch(struct search *search, LLVMBasicBlockRef fork,
                                  const struct ir_map *distances) {
  LLVMBasicBlockRef join;
  struct ir_list blocks = ir_blocks_before_join(fork, distances, &join);
  IR_EACH (block, blocks) {
    ir_map_set(&search->is_divergent, block, true);
    for (LLVMValueRef at = LLVMGetFirstInstruction(LLVMValueAsBasicBlock(block)); at;
         at = LLVMGetNextInstruction(at)) {
      check_call(search, at);
      mark_divergent(search, at);
    }
  }
  ir_list_free(&blocks);
  for (LLVMValueRef at = join ? LLVMGetFirstInstruction(join) : NULL; LLVMIsAPHINode(at);
       at = LLVMGetNextInstruction(at))
    mark_divergent(search, at);
}

/* Lanes must reach a collective in the same iteration. They get out of step if only some of them
 * pass through a loop's header. */
static void check_loop(const struct ir_loop *loop, void *context) {
  struct search *search = context;
  if (!loop->has_side_entry && !ir_map_get(&search->is_divergent, loop->header))
    return;
  IR_EACH (block, loop->blocks)
    for (LLVMValueRef at = LLVMGetFirstInstruction(LLVMValueAsBasicBlock(block)); at;
         at = LLVMGetNextInstruction(at))
      check_call(search, at);
}

bool barrier_may_diverge(const struct call_graph *graph, LLVMValueRef region) {
  struct search search = {.graph = graph};
  struct ir_map distances = {0};
  ir_list_add(&search.functions, region);
  IR_EACH (function, search.functions) {
    ir_compute_distances_to_return(function, &distances);
    IR_EACH_INSTRUCTION (at, function) {
      if (is_divergence_source(graph, at))
        mark_divergent(&search, at);
      if (call_waits(graph, at))
        add_callee(&search, call_target(at));
    }
  }
  IR_EACH (value, search.values) {
    IR_EACH_USE (use, value)
      propagate_to_user(&search, use);
    if (LLVMIsATerminatorInst(value) &&
        !ir_map_get(&search.is_divergent, LLVMGetInstructionParent(value)))
      propagate_over_branch(&search, LLVMGetInstructionParent(value), &distances);
  }
  IR_EACH (function, search.functions)
    ir_each_loop(function, check_loop, &search);
  ir_map_free(&distances);
  ir_map_free(&search.is_divergent);
  ir_map_free(&search.is_searched);
  ir_list_free(&search.values);
  ir_list_free(&search.functions);
  return search.may_diverge;
}
