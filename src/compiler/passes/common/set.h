/* A set of values that keeps insertion order, so that `members` can serve as a work list. */
#pragma once
#include "compiler/passes/common/hash_map.h"
#include "compiler/passes/common/ir.h"

/* Initialise with {0}. */
struct ir_set {
  struct ir_list members;
  struct ir_map index;
};

static inline bool ir_set_has(const struct ir_set *set, LLVMValueRef value) {
  return ir_map_get(&set->index, value);
}

/* Returns false if the value was a member already. */
static inline bool ir_set_add(struct ir_set *set, LLVMValueRef value) {
  if (ir_set_has(set, value))
    return false;
  ir_map_set(&set->index, value, 1);
  ir_list_add(&set->members, value);
  return true;
}

static inline void ir_set_free(struct ir_set *set) {
  ir_list_free(&set->members);
  ir_map_free(&set->index);
}
