/* Cuts a function into single-entry segments. It demotes values to stack variables, assigns each
 * block to a segment, and puts a block of its own on each edge between segments. */
#include "compiler/passes/barriers/segments.h"

#include <stdlib.h>

struct ir_list segments_demote_values(LLVMValueRef function) {
  struct ir_map is_old = {0};
  struct ir_list variables = {0};
  IR_EACH_INSTRUCTION (at, function)
    if (LLVMIsAAllocaInst(at))
      ir_map_set(&is_old, at, true);
  ir_run_llvm_passes_on(function, "reg2mem");
  IR_EACH_INSTRUCTION (at, function)
    if (LLVMIsAAllocaInst(at) && !ir_map_get(&is_old, at))
      ir_list_add(&variables, at);
  ir_map_free(&is_old);
  return variables;
}

/* Gives each block the number of the head that reaches it without passing another head. A block
 * that two heads reach becomes a head itself. The function then returns false, and must be called
 * again. */
static bool number_blocks(struct ir_list *heads, struct ir_map *numbers) {
  struct ir_list blocks = {0};
  struct ir_map is_head = {0};
  size_t count = heads->count;
  ir_map_free(numbers);
  IR_EACH (head, *heads) {
    ir_list_add(&blocks, head);
    ir_map_set(numbers, head, blocks.count);
    ir_map_set(&is_head, head, true);
  }
  IR_EACH (block, blocks) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(LLVMValueAsBasicBlock(block));
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++) {
      LLVMValueRef next = LLVMBasicBlockAsValue(LLVMGetSuccessor(branch, i));
      if (!ir_map_get(numbers, next)) {
        ir_map_set(numbers, next, ir_map_get(numbers, block));
        ir_list_add(&blocks, next);
      } else if (ir_map_get(numbers, next) != ir_map_get(numbers, block) &&
                 !ir_map_get(&is_head, next)) {
        ir_map_set(&is_head, next, true);
        ir_list_add(heads, next);
      }
    }
  }
  ir_map_free(&is_head);
  ir_list_free(&blocks);
  return heads->count == count;
}

/* Adds to that segment a block that only branches to `next`. */
static LLVMBasicBlockRef add_block(struct segments *segments, size_t number,
                                   LLVMBasicBlockRef next) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(LLVMBasicBlockAsValue(next)));
  LLVMBasicBlockRef block = LLVMInsertBasicBlockInContext(context, next, "");
  ir_map_set(&segments->numbers, block, number + 1);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMPositionBuilderAtEnd(builder, block);
  LLVMBuildBr(builder, next);
  LLVMDisposeBuilder(builder);
  return block;
}

/* A loop that lies within the segment goes back to its head, not to its entry block. */
static void add_entry_block(struct segments *segments, size_t number, LLVMBasicBlockRef head,
                            bool is_cut) {
  struct ir_list branches = {0};
  IR_EACH_USE (use, LLVMBasicBlockAsValue(head))
    if (LLVMIsAInstruction(LLVMGetUser(use)))
      ir_list_add(&branches, LLVMGetUser(use));
  struct segment *segment = &segments->items[number];
  segment->entry = add_block(segments, number, head);
  IR_EACH (branch, branches) {
    size_t from = segments_number_of(segments, LLVMGetInstructionParent(branch));
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
      if (LLVMGetSuccessor(branch, i) == head && (is_cut || (from != number && from != SIZE_MAX))) {
        LLVMBasicBlockRef exit = add_block(segments, from, segment->entry);
        LLVMSetSuccessor(branch, i, exit);
        ir_list_add(&segment->incoming, LLVMGetBasicBlockTerminator(exit));
      }
  }
  ir_list_free(&branches);
}

struct segments segments_cut(LLVMValueRef function, struct ir_list cuts) {
  struct segments segments = {.variables = segments_demote_values(function)};
  struct ir_list heads = {0};
  ir_list_add(&heads, LLVMBasicBlockAsValue(LLVMGetEntryBasicBlock(function)));
  IR_EACH (cut, cuts)
    ir_list_add(&heads, LLVMBasicBlockAsValue(LLVMGetSuccessor(cut, 0)));
  while (!number_blocks(&heads, &segments.numbers))
    continue;
  segments.count = heads.count;
  segments.items = ir_allocate(heads.count, sizeof *segments.items);
  for (size_t i = 1; i < heads.count; i++)
    add_entry_block(&segments, i, LLVMValueAsBasicBlock(heads.items[i]), i <= cuts.count);
  ir_list_free(&heads);
  return segments;
}

size_t segments_number_of(const struct segments *segments, LLVMBasicBlockRef block) {
  return ir_map_get(&segments->numbers, block) - 1;
}

void segments_free(struct segments *segments) {
  for (size_t i = 0; i < segments->count; i++)
    ir_list_free(&segments->items[i].incoming);
  free(segments->items);
  ir_map_free(&segments->numbers);
  ir_list_free(&segments->variables);
}
