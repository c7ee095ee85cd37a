/* Implements control_flow.h with plain graph searches, because llvm-c exposes neither LLVM's loop
 * analysis nor its dominator trees. */
#include "compiler/passes/common/control_flow.h"

#include <stdlib.h>

void ir_add_predecessors(LLVMBasicBlockRef block, struct ir_list *list, struct ir_map *numbers,
                         size_t number) {
  IR_EACH_USE (use, LLVMBasicBlockAsValue(block)) {
    LLVMValueRef branch = LLVMIsAInstruction(LLVMGetUser(use));
    LLVMBasicBlockRef before = branch ? LLVMGetInstructionParent(branch) : NULL;
    if (before && !ir_map_get(numbers, before)) {
      ir_map_set(numbers, before, number);
      ir_list_add(list, LLVMBasicBlockAsValue(before));
    }
  }
}

static struct ir_loop loop_between(LLVMBasicBlockRef header, LLVMBasicBlockRef latch) {
  struct ir_loop loop = {.header = header};
  struct ir_map is_listed = {0};
  ir_list_add(&loop.blocks, LLVMBasicBlockAsValue(latch));
  ir_map_set(&is_listed, latch, true);
  IR_EACH (block, loop.blocks)
    if (LLVMValueAsBasicBlock(block) != header)
      ir_add_predecessors(LLVMValueAsBasicBlock(block), &loop.blocks, &is_listed, true);
  loop.has_side_entry =
      ir_map_get(&is_listed, LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(header)));
  ir_map_free(&is_listed);
  return loop;
}

struct ir_list ir_blocks_in_postorder(LLVMValueRef function) {
  struct step {
    LLVMBasicBlockRef block;
    unsigned successors_taken;
  } *path = ir_allocate(LLVMCountBasicBlocks(function), sizeof *path);
  struct ir_map is_seen = {0};
  struct ir_list blocks = {0};
  path[0].block = LLVMGetEntryBasicBlock(function);
  for (size_t length = 1; length;) {
    struct step *last = &path[length - 1];
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(last->block);
    if (last->successors_taken == LLVMGetNumSuccessors(branch)) {
      ir_list_add(&blocks, LLVMBasicBlockAsValue(last->block));
      length--;
      continue;
    }
    LLVMBasicBlockRef next = LLVMGetSuccessor(branch, last->successors_taken++);
    if (!ir_map_get(&is_seen, next))
      path[length++] = (struct step){next, 0};
    ir_map_set(&is_seen, next, true);
  }
  ir_map_free(&is_seen);
  free(path);
  return blocks;
}

void ir_each_loop(LLVMValueRef function, void (*visit)(const struct ir_loop *loop, void *context),
                  void *context) {
  struct ir_list blocks = ir_blocks_in_postorder(function);
  struct ir_map is_passed = {0};
  IR_EACH (item, blocks) {
    LLVMBasicBlockRef block = LLVMValueAsBasicBlock(item);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
      if (!ir_map_get(&is_passed, LLVMGetSuccessor(branch, i))) {
        struct ir_loop loop = loop_between(LLVMGetSuccessor(branch, i), block);
        visit(&loop, context);
        ir_list_free(&loop.blocks);
      }
    ir_map_set(&is_passed, block, true);
  }
  ir_map_free(&is_passed);
  ir_list_free(&blocks);
}

void ir_compute_distances_to_return(LLVMValueRef function, struct ir_map *distances) {
  struct ir_list blocks = {0};
  IR_EACH_BLOCK (block, function)
    if (LLVMIsAReturnInst(LLVMGetBasicBlockTerminator(block))) {
      ir_map_set(distances, block, 1);
      ir_list_add(&blocks, LLVMBasicBlockAsValue(block));
    }
  IR_EACH (block, blocks)
    ir_add_predecessors(LLVMValueAsBasicBlock(block), &blocks, distances,
                        ir_map_get(distances, block) + 1);
  ir_list_free(&blocks);
}

/* A block that cannot return has the distance 0, which the subtraction wraps to the greatest
 * value. */
static LLVMValueRef take_farthest(struct ir_list *blocks, const struct ir_map *distances) {
  size_t farthest = 0;
  for (size_t i = 1; i < blocks->count; i++)
    if (ir_map_get(distances, blocks->items[i]) - 1 >
        ir_map_get(distances, blocks->items[farthest]) - 1)
      farthest = i;
  LLVMValueRef block = blocks->items[farthest];
  blocks->items[farthest] = blocks->items[--blocks->count];
  return block;
}

/* Every block before the join is farther from a return than the join is. So the search expands the
 * farthest block of its frontier until only one block is left. */
struct ir_list ir_blocks_before_join(LLVMBasicBlockRef fork, const struct ir_map *distances,
                                     LLVMBasicBlockRef *join) {
  struct ir_list passed = {0}, frontier = {0};
  struct ir_map is_seen = {0};
  bool has_returned = false;
  *join = NULL;
  for (LLVMBasicBlockRef block = fork;;) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    has_returned = has_returned || LLVMIsAReturnInst(branch);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(branch); i++)
      if (!ir_map_get(&is_seen, LLVMGetSuccessor(branch, i))) {
        ir_map_set(&is_seen, LLVMGetSuccessor(branch, i), true);
        ir_list_add(&frontier, LLVMBasicBlockAsValue(LLVMGetSuccessor(branch, i)));
      }
    if (!frontier.count)
      break;
    block = LLVMValueAsBasicBlock(take_farthest(&frontier, distances));
    if (!frontier.count && !has_returned) {
      *join = block;
      break;
    }
    ir_list_add(&passed, LLVMBasicBlockAsValue(block));
  }
  ir_map_free(&is_seen);
  ir_list_free(&frontier);
  return passed;
}
