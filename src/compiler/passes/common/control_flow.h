/* The shape of a function's control flow. Blocks are listed as values. */
#pragma once
#include "compiler/passes/common/hash_map.h"
#include "compiler/passes/common/ir.h"

/* Lists the block's predecessors that have no number yet, and gives them this one. */
void ir_add_predecessors(LLVMBasicBlockRef block, struct ir_list *list, struct ir_map *numbers,
                         size_t number);

/* One edge that closes a loop, and the blocks that lead to it without passing the header. */
struct ir_loop {
  LLVMBasicBlockRef header;
  struct ir_list blocks; /* with the header */
  bool has_side_entry;   /* then the blocks go back to the function's start */
};

/* `visit` may add instructions, but no blocks or edges. */
void ir_each_loop(LLVMValueRef function, void (*visit)(const struct ir_loop *loop, void *context),
                  void *context);

/* The blocks that can be reached, each after those that it leads to, except by closing a loop. The
 * caller frees the list. */
struct ir_list ir_blocks_in_postorder(LLVMValueRef function);

/* Numbers each block that can come to a return, with the count of blocks on its shortest way. */
void ir_measure_distances_to_return(LLVMValueRef function, struct ir_map *distances);

/* The blocks that can follow `fork` before its ways join again, at its post-dominator. `*join` is
 * null if they never do. A way that cannot return, as after a failed assertion, need not join. The
 * caller frees the list. */
struct ir_list ir_blocks_before_join(LLVMBasicBlockRef fork, const struct ir_map *distances,
                                     LLVMBasicBlockRef *join);
