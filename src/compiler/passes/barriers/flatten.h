/* Makes a copy of a region that holds, in one function, all the code in which its threads may wait.
 * A lane can then stop anywhere in that code, and let the other lanes run. The program's own
 * functions stay as they are, and a copy that is not needed can simply be left uncalled. */
#pragma once
#include "compiler/passes/barriers/wait_graph.h"
#include "compiler/passes/common/set.h"

struct flattening {
  const struct wait_graph *graph;
  bool follows_polls; /* and not only collectives */

  /* The rest is set by flatten_regions. Both lists of copies are in the order of the originals. */
  struct ir_list region_copies;
  struct ir_set shared;       /* the functions that are not inlined: recursive or large ones */
  struct ir_list subroutines; /* the copies of those; see recursion.c */
};

/* Copies the regions, and the shared functions that they reach. In each copy it makes indirect
 * calls direct, and inlines the functions that wait, except the shared ones. Of the runtime, it
 * inlines only what leads back to the program's code. The caller frees the result. (flatten.c) */
void flatten_regions(struct flattening *flattening, struct ir_list regions);
void flatten_free(struct flattening *flattening);

/* Also inlines the runtime's functions for locks, down to their yields. */
void flatten_runtime_calls(const struct flattening *flattening, struct ir_list copies);

/* Returns the subroutine for a call of a shared function, and null for any other instruction. */
LLVMValueRef flatten_subroutine_of(const struct flattening *flattening, LLVMValueRef instruction);

/* Returns the copy, followed by the subroutines that it may reach. The caller frees the list. */
struct ir_list flatten_parts_of(const struct flattening *flattening, LLVMValueRef region_copy);

/* Turns the calls of shared functions in these copies of regions into jumps to the subroutines'
 * code. Call it only once, since it changes the subroutines. (recursion.c) */
void recursion_remove(const struct flattening *flattening, struct ir_list region_copies);
