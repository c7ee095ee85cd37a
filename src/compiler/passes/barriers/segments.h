/* A function's code, cut into segments that each have one way in and so can run in any order. */
#pragma once
#include "compiler/passes/common/hash_map.h"
#include "compiler/passes/common/ir.h"

struct segment {
  LLVMBasicBlockRef entrance;
  struct ir_list arrivals; /* the branches to the entrance, all unconditional */
};

/* Segment 0 begins with the function's entry, and has no entrance. */
struct segments {
  struct segment *items;
  size_t count;
  struct ir_map numbers; /* for each block, that of its segment plus 1 */
};

/* segments.c. Each cut is an unconditional branch to a block with no other predecessor, and cut `i`
 * leads to the one arrival of segment `i + 1`. Where segments join, another begins. Afterwards no
 * value is used outside its block: each passes through a variable. The caller frees the result. */
struct segments segments_cut(LLVMValueRef function, struct ir_list cuts);
void segments_free(struct segments *segments);

/* SIZE_MAX for a block that cannot be reached. */
size_t segments_number_of(const struct segments *segments, LLVMBasicBlockRef block);

/* slots.c. Has the arrivals put the live variables in slots, and the entrances take them out. */
void segments_pass_variables(const struct segments *segments, struct ir_list variables);
