/* Queries on a function's control-flow graph: loops, block order and post-dominators. Lists hold
 * blocks as values (LLVMBasicBlockAsValue). */
#pragma once
#include "compiler/passes/common/hash_map.h"
#include "compiler/passes/common/ir.h"

/* Appends to `list` each predecessor of the block that is not yet in `numbers`, and maps it to
 * `number`. */
void ir_add_predecessors(LLVMBasicBlockRef block, struct ir_list *list, struct ir_map *numbers,
                         size_t number);

/* The loop of one back edge: the blocks that reach that edge without passing through the header. */
struct ir_loop {
  LLVMBasicBlockRef header;
  struct ir_list blocks; /* including the header */
  bool has_side_entry;   /* irreducible; `blocks` then reaches back to the function's entry */
};

/* Calls `visit` once for each back edge. `visit` may add instructions, but no blocks or edges, and
 * must not keep `loop`. */
void ir_each_loop(LLVMValueRef function, void (*visit)(const struct ir_loop *loop, void *context),
                  void *context);

/* Returns the reachable blocks in postorder: each comes after its successors, back edges aside. The
 * caller frees the list. */
struct ir_list ir_blocks_in_postorder(LLVMValueRef function);

/* Maps each block that can reach a return to the number of blocks on its shortest path there. */
void ir_compute_distances_to_return(LLVMValueRef function, struct ir_map *distances);

/* Returns the blocks between `fork` and its post-dominator, which `*join` receives. `*join` is null
 * if the paths never join. A path that cannot return, as after a failed assertion, need not join.
 * `distances` comes from the function above. The caller frees the list. */
struct ir_list ir_blocks_before_join(LLVMBasicBlockRef fork, const struct ir_map *distances,
                                     LLVMBasicBlockRef *join);
