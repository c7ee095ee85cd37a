/* Finds the loops in which a thread may be waiting for another. In lockstep, the lane that would
 * end the wait never gets to run unless such a loop yields.
 *
 * A loop is a spin loop if a poll inside it can decide whether it ends. So a loop that only counts
 * with an atomic is not one, and its region keeps its speed. Nor is a loop that retries a
 * compare-and-swap with the value that it has just seen: that fails only if another thread has
 * succeeded. Once a region needs to yield at all, each of its other loops that polls does too. */
#include "compiler/passes/barriers/barriers.h"
#include "compiler/passes/common/control_flow.h"
#include "compiler/passes/common/set.h"

#define EACH_IN_LOOP(instruction, loop)                                           \
  IR_EACH (instruction##_block, (loop)->blocks)                                   \
    for (LLVMValueRef instruction =                                               \
             LLVMGetFirstInstruction(LLVMValueAsBasicBlock(instruction##_block)); \
         instruction; (instruction) = LLVMGetNextInstruction(instruction))

struct search {
  const struct wait_graph *graph;
  struct ir_map distances;
  struct ir_map is_in_critical;
  struct ir_set headers; /* of the loops that were found */

  /* These describe the loop that is being examined. */
  const struct ir_loop *loop;
  struct ir_map is_in_loop;   /* of blocks */
  struct ir_map is_dependent; /* the instructions and blocks that depend on a poll */
  struct ir_list written;     /* the addresses that those instructions write to */
  bool is_any_memory_written; /* apart from the thread's own stack */
};

static bool is_in_loop(const struct search *search, LLVMValueRef value) {
  return LLVMIsAInstruction(value) &&
         ir_map_get(&search->is_in_loop, LLVMGetInstructionParent(value));
}

static bool is_poll(const struct search *search, LLVMValueRef instruction) {
  return wait_is_poll(instruction) ||
         wait_graph_traits(search->graph, ir_callee(instruction)) & WAIT_BY_POLLING;
}

/* Retries of a compare-and-swap. */

static bool is_member_of(LLVMValueRef value, LLVMValueRef swap, unsigned index) {
  return LLVMIsAExtractValueInst(value) && LLVMGetOperand(value, 0) == swap &&
         LLVMGetIndices(value)[0] == index;
}

/* Whether the value is what the loop last saw at the swap's address. */
static bool is_latest_value(const struct search *search, LLVMValueRef value, LLVMValueRef swap,
                            unsigned depth) {
  if (!depth || !is_in_loop(search, value))
    return false;
  if (LLVMIsALoadInst(value))
    return LLVMGetOperand(value, 0) == LLVMGetOperand(swap, 0);
  if (LLVMIsABitCastInst(value))
    return is_latest_value(search, LLVMGetOperand(value, 0), swap, depth - 1);
  if (LLVMIsASelectInst(value) && is_member_of(LLVMGetOperand(value, 0), swap, 1))
    return is_latest_value(search, LLVMGetOperand(value, 2), swap, depth - 1);
  if (!LLVMIsAPHINode(value))
    return is_member_of(value, swap, 0);
  for (unsigned i = 0; i < LLVMCountIncoming(value); i++)
    if (ir_map_get(&search->is_in_loop, LLVMGetIncomingBlock(value, i)) &&
        !is_latest_value(search, LLVMGetIncomingValue(value, i), swap, depth - 1))
      return false;
  return true;
}

/* The library's function for wide objects keeps the expected value in memory, and updates it. */
static bool expects_latest_value(const struct search *search, LLVMValueRef swap) {
  enum { MAX_DEPTH = 6, EXPECTED_ARGUMENT = 2 };
  if (LLVMIsAAtomicCmpXchgInst(swap))
    return is_latest_value(search, LLVMGetOperand(swap, 1), swap, MAX_DEPTH);
  if (!ir_is_call_of(swap, "__atomic_compare_exchange"))
    return false;
  LLVMValueRef expected = ir_underlying_object(LLVMGetOperand(swap, EXPECTED_ARGUMENT));
  EACH_IN_LOOP (at, search->loop)
    if ((LLVMIsAStoreInst(at) && ir_underlying_object(LLVMGetOperand(at, 1)) == expected) ||
        (LLVMIsAMemIntrinsic(at) && ir_underlying_object(LLVMGetOperand(at, 0)) == expected))
      return false;
  return true;
}

/* Whether the condition has that value whenever the swap succeeds. */
static bool success_implies(LLVMValueRef swap, LLVMValueRef condition, bool value) {
  if (condition == swap || is_member_of(condition, swap, 1))
    return value;
  if (LLVMIsAConstantInt(condition))
    return LLVMIsNull(condition) != value;
  if (!LLVMIsAInstruction(condition))
    return false;
  LLVMOpcode opcode = LLVMGetInstructionOpcode(condition);
  if (opcode == LLVMXor && LLVMIsAConstantInt(LLVMGetOperand(condition, 1)))
    return success_implies(swap, LLVMGetOperand(condition, 0), !value);
  if (opcode == (value ? LLVMOr : LLVMAnd))
    return success_implies(swap, LLVMGetOperand(condition, 0), value) ||
           success_implies(swap, LLVMGetOperand(condition, 1), value);
  return opcode == LLVMSelect && success_implies(swap, LLVMGetOperand(condition, 0), value) &&
         success_implies(swap, LLVMGetOperand(condition, value ? 1 : 2), value);
}

static bool is_in_every_iteration(const struct ir_loop *loop, LLVMBasicBlockRef block) {
  struct ir_list reached = {0};
  struct ir_map is_reached = {0};
  ir_list_add(&reached, loop->blocks.items[0]);
  bool is_bypassed = false;
  IR_EACH (item, reached) {
    LLVMBasicBlockRef at = LLVMValueAsBasicBlock(item);
    if (at != block && at == loop->header)
      is_bypassed = true;
    else if (at != block)
      ir_add_predecessors(at, &reached, &is_reached, true);
  }
  ir_map_free(&is_reached);
  ir_list_free(&reached);
  return !is_bypassed;
}

static bool is_retry_loop(const struct search *search) {
  EACH_IN_LOOP (swap, search->loop) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(swap);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) ||
        !expects_latest_value(search, swap))
      continue;
    for (unsigned i = 0; i < 2; i++)
      if (!ir_map_get(&search->is_in_loop, LLVMGetSuccessor(branch, i)) &&
          success_implies(swap, LLVMGetCondition(branch), i == 0) &&
          is_in_every_iteration(search->loop, block))
        return true;
  }
  return false;
}

/* What depends on a poll. */

/* Whether two addresses are computed alike, so that they are probably equal. */
static bool are_alike(LLVMValueRef one, LLVMValueRef other) {
  if (one == other)
    return true;
  if (!LLVMIsAInstruction(one) || !LLVMIsAInstruction(other) || LLVMIsAPHINode(one) ||
      LLVMIsAAllocaInst(one) || LLVMGetInstructionOpcode(one) != LLVMGetInstructionOpcode(other) ||
      LLVMGetNumOperands(one) != LLVMGetNumOperands(other))
    return false;
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(one); i++)
    if (!are_alike(LLVMGetOperand(one, i), LLVMGetOperand(other, i)))
      return false;
  return true;
}

static bool is_variable_address(LLVMValueRef value) {
  if (LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMPointerTypeKind)
    return false;
  LLVMValueRef object = ir_underlying_object(value);
  return !LLVMIsAConstant(object) ||
         (LLVMIsAGlobalVariable(object) && !LLVMIsGlobalConstant(object));
}

static bool is_written(const struct search *search, LLVMValueRef address) {
  if (!is_variable_address(address))
    return false;
  LLVMValueRef object = ir_underlying_object(address);
  if (search->is_any_memory_written && !LLVMIsAAllocaInst(object))
    return true;
  IR_EACH (other, search->written)
    if (are_alike(object, ir_underlying_object(other)))
      return true;
  return false;
}

static bool calls_program(LLVMValueRef instruction) {
  LLVMValueRef callee = ir_callee(instruction);
  return LLVMIsACallInst(instruction) &&
         (!callee || (!LLVMGetIntrinsicID(callee) && !wait_is_in_runtime(callee)));
}

/* Whatever a critical region reads, another thread may have written since the last iteration. */
static bool depends_on_poll(const struct search *search, LLVMValueRef at) {
  if (is_poll(search, at) || ir_map_get(&search->is_dependent, LLVMGetInstructionParent(at)))
    return true;
  bool reads =
      LLVMIsALoadInst(at) || (LLVMIsACallInst(at) && !ir_is_hint(at) && ir_call_may_read(at));
  bool is_in_critical = ir_map_get(&search->is_in_critical, at);
  if (reads && calls_program(at) && (is_in_critical || search->is_any_memory_written))
    return true;
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(at); i++) {
    LLVMValueRef operand = LLVMGetOperand(at, i);
    if ((LLVMIsAInstruction(operand) && ir_map_get(&search->is_dependent, operand)) ||
        (reads && is_written(search, operand)) ||
        (reads && is_in_critical && is_variable_address(operand) &&
         !LLVMIsAAllocaInst(ir_underlying_object(operand))))
      return true;
  }
  return false;
}

static void note_writes(struct search *search, LLVMValueRef at) {
  if (wait_is_fence(at) || (calls_program(at) && ir_call_may_write(at)))
    search->is_any_memory_written = true;
  if (LLVMIsAStoreInst(at))
    ir_list_add(&search->written, LLVMGetOperand(at, 1));
  else if (LLVMIsACallInst(at) && !ir_is_hint(at) && ir_call_may_write(at))
    for (unsigned i = 0; i < LLVMGetNumArgOperands(at); i++)
      if (is_variable_address(LLVMGetOperand(at, i)))
        ir_list_add(&search->written, LLVMGetOperand(at, i));
}

static void note_branch(struct search *search, LLVMBasicBlockRef fork) {
  LLVMBasicBlockRef join;
  struct ir_list blocks = ir_blocks_before_join(fork, &search->distances, &join);
  IR_EACH (block, blocks)
    ir_map_set(&search->is_dependent, block, true);
  ir_list_free(&blocks);
  for (LLVMValueRef at = join ? LLVMGetFirstInstruction(join) : NULL; LLVMIsAPHINode(at);
       at = LLVMGetNextInstruction(at))
    ir_map_set(&search->is_dependent, at, true);
}

/* Leaving the loop only to abort, as a failed assertion does, does not count. */
static bool may_leave_loop(const struct search *search, LLVMValueRef branch) {
  for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
    if (!ir_map_get(&search->is_in_loop, LLVMGetSuccessor(branch, i)) &&
        ir_map_get(&search->distances, LLVMGetSuccessor(branch, i)))
      return true;
  return false;
}

static bool end_depends_on_poll(struct search *search) {
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    EACH_IN_LOOP (at, search->loop) {
      if (ir_map_get(&search->is_dependent, at) || !depends_on_poll(search, at))
        continue;
      ir_map_set(&search->is_dependent, at, true);
      has_changed = true;
      if (!LLVMIsATerminatorInst(at))
        note_writes(search, at);
      else if (may_leave_loop(search, at))
        return true;
      else if (LLVMGetNumSuccessors(at) > 1)
        note_branch(search, LLVMGetInstructionParent(at));
    }
  }
  return false;
}

static bool has_poll(struct search *search) {
  EACH_IN_LOOP (at, search->loop)
    if (is_poll(search, at))
      return true;
  return false;
}

static void add_loop_if(struct search *search, const struct ir_loop *loop,
                        bool (*condition)(struct search *search)) {
  search->loop = loop;
  IR_EACH (block, loop->blocks)
    ir_map_set(&search->is_in_loop, block, true);
  if (condition(search) && !is_retry_loop(search))
    ir_set_add(&search->headers, LLVMBasicBlockAsValue(loop->header));
  ir_map_free(&search->is_in_loop);
  ir_map_free(&search->is_dependent);
  ir_list_free(&search->written);
  search->is_any_memory_written = false;
}

static void add_if_spinning(const struct ir_loop *loop, void *search) {
  add_loop_if(search, loop, end_depends_on_poll);
}

static void add_if_polling(const struct ir_loop *loop, void *search) {
  add_loop_if(search, loop, has_poll);
}

static bool begins_critical(LLVMValueRef instruction) {
  return ir_callee(instruction) && ir_name_starts(ir_callee(instruction), "__kmpc_critical");
}

/* Marks the instructions from the start of a critical region to its end. */
static void mark_critical(LLVMValueRef start, struct ir_map *is_in_critical) {
  struct ir_set reached = {0};
  ir_set_add(&reached, LLVMGetNextInstruction(start));
  IR_EACH (at, reached.members) {
    if (ir_is_call_of(at, "__kmpc_end_critical") &&
        LLVMGetOperand(at, 2) == LLVMGetOperand(start, 2))
      continue;
    ir_map_set(is_in_critical, at, true);
    if (!LLVMIsATerminatorInst(at))
      ir_set_add(&reached, LLVMGetNextInstruction(at));
    else
      for (unsigned i = 0; i < LLVMGetNumSuccessors(at); i++)
        ir_set_add(&reached, LLVMGetFirstInstruction(LLVMGetSuccessor(at, i)));
  }
  ir_set_free(&reached);
}

/* `critical` alone needs no yield, since the compilers let one lane at a time into it. */
bool barrier_may_spin(const struct wait_graph *graph, LLVMValueRef function) {
  struct search search = {.graph = graph};
  bool may_spin = false;
  IR_EACH_INSTRUCTION (at, function)
    if (begins_critical(at))
      mark_critical(at, &search.is_in_critical);
    else if (wait_graph_traits(graph, ir_callee(at)) & WAIT_IN_RUNTIME)
      may_spin = true;
  if (!may_spin) {
    ir_compute_distances_to_return(function, &search.distances);
    ir_each_loop(function, add_if_spinning, &search);
    may_spin = search.headers.members.count;
  }
  ir_map_free(&search.distances);
  ir_map_free(&search.is_in_critical);
  ir_set_free(&search.headers);
  return may_spin;
}

void barrier_add_yields(const struct wait_graph *graph, LLVMValueRef function) {
  struct search search = {.graph = graph};
  ir_each_loop(function, add_if_polling, &search);
  IR_EACH (header, search.headers.members) {
    LLVMValueRef first = LLVMGetFirstInstruction(LLVMValueAsBasicBlock(header));
    while (LLVMIsAPHINode(first))
      first = LLVMGetNextInstruction(first);
    LLVMBuilderRef builder = ir_builder_before(first);
    ir_build_call(builder, YIELD_FUNCTION,
                  LLVMInt32TypeInContext(LLVMGetTypeContext(LLVMTypeOf(function))), NULL, 0);
    LLVMDisposeBuilder(builder);
  }
  ir_set_free(&search.headers);
}
