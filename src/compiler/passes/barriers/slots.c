/* Reduces the register pressure of a dispatch loop by letting variables share slots.
 *
 * Once segments can run in any order, a variable that passes between two of them is live in all. So
 * it passes through a slot, which it shares with variables that are never live at the same segment
 * entry. Segment 0 runs only once, so a variable that no other segment sets needs no slot. */
#include <stdlib.h>

#include "compiler/passes/barriers/segments.h"
#include "compiler/passes/common/control_flow.h"

struct slots {
  struct ir_list variables;
  struct ir_map *is_taken; /* for each segment */
};

static bool follows_store(LLVMValueRef load, LLVMValueRef variable) {
  for (LLVMValueRef at = load; at; at = LLVMGetPreviousInstruction(at))
    if (LLVMIsAStoreInst(at) && LLVMGetOperand(at, 1) == variable)
      return true;
  return false;
}

struct ir_map segments_find_live_out_blocks(LLVMValueRef variable) {
  struct ir_map is_live = {0}, has_store = {0};
  struct ir_list blocks = {0};
  IR_EACH_USE (use, variable) {
    LLVMValueRef access = LLVMGetUser(use);
    if (LLVMIsAStoreInst(access))
      ir_map_set(&has_store, LLVMGetInstructionParent(access), true);
    else if (!follows_store(access, variable))
      ir_add_predecessors(LLVMGetInstructionParent(access), &blocks, &is_live, true);
  }
  IR_EACH (block, blocks)
    if (!ir_map_get(&has_store, block))
      ir_add_predecessors(LLVMValueAsBasicBlock(block), &blocks, &is_live, true);
  ir_list_free(&blocks);
  ir_map_free(&has_store);
  return is_live;
}

static bool is_set_after_start(const struct segments *segments, LLVMValueRef variable) {
  IR_EACH_USE (use, variable)
    if (LLVMIsAStoreInst(LLVMGetUser(use)) &&
        segments_number_of(segments, LLVMGetInstructionParent(LLVMGetUser(use))))
      return true;
  return false;
}

static LLVMValueRef choose_slot(struct slots *slots, const struct segments *segments,
                                LLVMValueRef variable, const struct ir_map *is_live) {
  LLVMTypeRef type = LLVMGetAllocatedType(variable);
  IR_EACH (slot, slots->variables) {
    bool fits = LLVMGetAllocatedType(slot) == type;
    for (size_t i = 1; fits && i < segments->count; i++)
      fits =
          !ir_map_get(is_live, segments->items[i].entry) || !ir_map_get(&slots->is_taken[i], slot);
    if (fits)
      return slot;
  }
  LLVMValueRef slot = ir_strip_casts(ir_add_local(ir_function_of(variable), type, 0));
  ir_list_add(&slots->variables, slot);
  return slot;
}

static void copy_before(LLVMValueRef instruction, LLVMValueRef to, LLVMValueRef from) {
  LLVMBuilderRef builder = ir_builder_before(instruction);
  LLVMBuildStore(builder, LLVMBuildLoad2(builder, LLVMGetAllocatedType(from), from, ""), to);
  LLVMDisposeBuilder(builder);
}

static void pass_variable(struct slots *slots, const struct segments *segments,
                          LLVMValueRef variable) {
  struct ir_map is_live = segments_find_live_out_blocks(variable);
  LLVMValueRef slot = NULL;
  for (size_t i = 1; i < segments->count; i++) {
    const struct segment *segment = &segments->items[i];
    if (!ir_map_get(&is_live, segment->entry))
      continue;
    if (!slot)
      slot = choose_slot(slots, segments, variable, &is_live);
    ir_map_set(&slots->is_taken[i], slot, true);
    IR_EACH (branch, segment->incoming)
      copy_before(branch, slot, variable);
    copy_before(LLVMGetBasicBlockTerminator(segment->entry), variable, slot);
  }
  ir_map_free(&is_live);
}

void segments_share_slots(const struct segments *segments) {
  struct slots slots = {.is_taken = ir_allocate(segments->count, sizeof *slots.is_taken)};
  IR_EACH (variable, segments->variables)
    if (is_set_after_start(segments, variable))
      pass_variable(&slots, segments, variable);
  for (size_t i = 0; i < segments->count; i++)
    ir_map_free(&slots.is_taken[i]);
  free(slots.is_taken);
  ir_list_free(&slots.variables);
}
