/* Cuts a function into segments. Each has a single entry, so a dispatch loop can run them in any
 * order. */
#pragma once
#include "compiler/passes/common/hash_map.h"
#include "compiler/passes/common/ir.h"

struct segment {
  LLVMBasicBlockRef entry;
  struct ir_list incoming; /* the branches to `entry`, all unconditional */
};

/* Segment 0 begins at the function's entry block, and its `entry` is null. */
struct segments {
  struct segment *items;
  size_t count;
  struct ir_map numbers;    /* from each block to its segment's number plus 1 */
  struct ir_list variables; /* the allocas that carry values between blocks */
};

/* Each of `cuts` is an unconditional branch to a block with no other predecessor. Cut `i` becomes
 * the only way into segment `i + 1`. A further segment begins wherever two others join. Afterwards
 * no value is used outside its block: each passes through a variable. The caller frees the result
 * with segments_free. */
struct segments segments_cut(LLVMValueRef function, struct ir_list cuts);
void segments_free(struct segments *segments);

/* Returns SIZE_MAX for an unreachable block. */
size_t segments_number_of(const struct segments *segments, LLVMBasicBlockRef block);

/* Makes each branch into a segment store the live variables in shared slots, and the segment's
 * entry load them. Call it before redirecting those branches. (slots.c) */
void segments_share_slots(const struct segments *segments);

/* Runs reg2mem, and returns the allocas that now carry values between blocks. The caller frees the
 * list. */
struct ir_list segments_demote_values(LLVMValueRef function);

/* Returns the set of blocks at whose end such an alloca is live. The caller frees it. (slots.c) */
struct ir_map segments_find_live_out_blocks(LLVMValueRef variable);
