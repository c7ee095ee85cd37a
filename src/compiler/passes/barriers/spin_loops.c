/* Finds spin loops, in which a thread may be waiting for another: loops that do nothing but read an
 * atomic, or flush and read. In lockstep, the lane that would end the wait never gets to run. */
#include <string.h>

#include "compiler/passes/barriers/barriers.h"
#include "compiler/passes/common/control_flow.h"

static bool is_poll(LLVMValueRef instruction) {
  return ir_is_call_of(instruction, "__kmpc_flush") ||
         ir_is_call_of(instruction, "__lighter_poll_tasks") ||
         (LLVMIsALoadInst(instruction) && LLVMGetOrdering(instruction));
}

static bool does_other_work(LLVMValueRef instruction) {
  if (LLVMIsAStoreInst(instruction))
    return !LLVMIsAAllocaInst(ir_underlying_object(LLVMGetOperand(instruction, 1)));
  if (LLVMIsACallInst(instruction))
    return !is_poll(instruction) && !ir_is_hint(instruction);
  return LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
}

static bool is_lock_call(LLVMValueRef instruction, const char *critical, const char *lock) {
  LLVMValueRef callee = ir_callee(instruction);
  return callee && (ir_name_starts(callee, critical) ||
                    (ir_name_starts(callee, lock) && strstr(ir_name(callee), "_lock")));
}

/* Marks the instructions that can follow `start`, up to the calls that release a lock. */
static void mark_locked(LLVMValueRef start, struct ir_map *is_locked) {
  struct ir_list reached = {0};
  ir_list_add(&reached, start);
  IR_EACH (at, reached) {
    if (ir_map_get(is_locked, at) || is_lock_call(at, "__kmpc_end_critical", "omp_unset_"))
      continue;
    ir_map_set(is_locked, at, true);
    if (!LLVMIsATerminatorInst(at))
      ir_list_add(&reached, LLVMGetNextInstruction(at));
    else
      for (unsigned i = 0; i < LLVMGetNumSuccessors(at); i++)
        ir_list_add(&reached, LLVMGetFirstInstruction(LLVMGetSuccessor(at, i)));
  }
  ir_list_free(&reached);
}

struct search {
  struct ir_list polls;
  struct ir_map is_locked;
};

/* A loop that runs under a lock is left out. A lane that yielded there would leave the other lanes
 * waiting for the lock. */
static void add_if_spin_loop(const struct ir_loop *loop, void *context) {
  struct search *search = context;
  LLVMValueRef poll = NULL;
  IR_EACH (block, loop->blocks)
    for (LLVMValueRef at = LLVMGetFirstInstruction(LLVMValueAsBasicBlock(block)); at;
         at = LLVMGetNextInstruction(at)) {
      if (does_other_work(at))
        return;
      poll = is_poll(at) ? at : poll;
    }
  if (poll && !ir_map_get(&search->is_locked, poll))
    ir_list_add(&search->polls, poll);
}

struct ir_list barrier_find_spin_loops(LLVMValueRef function) {
  struct search search = {0};
  bool has_any = false;
  IR_EACH_INSTRUCTION (at, function) {
    has_any = has_any || is_poll(at);
    if (is_lock_call(at, "__kmpc_critical", "omp_set_"))
      mark_locked(at, &search.is_locked);
  }
  if (has_any)
    ir_each_loop(function, add_if_spin_loop, &search);
  ir_map_free(&search.is_locked);
  return search.polls;
}
