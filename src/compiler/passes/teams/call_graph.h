/* The call graph of a linked program, with a summary of what each function may do through its
 * callees. The runtime's entry points are leaves, except that they call the functions that they are
 * passed. */
#pragma once
#include "compiler/passes/common/hash_map.h"
#include "compiler/passes/teams/runtime.h"

enum call_trait {
  CALL_STARTS_REGION = 1,
  CALL_STARTS_KERNEL = 2,    /* with -g, __kmpc_target_init is not in the kernel itself */
  CALL_CHANGES_STATE = 4,    /* as runtime_changes_state says, outside parallel regions */
  CALL_IS_DIVERGENT = 8,     /* the result or effect depends on the calling thread */
  CALL_HAS_LARGE_LOCAL = 16, /* several KiB or more, outside parallel regions */
  CALL_WAITS = 32,           /* in a collective, outside nested regions */
};

struct call_graph {
  struct call_node *nodes;
  size_t count;
  struct ir_map index;
};

/* The graph is a snapshot of the module's functions and calls. The caller frees it with
 * call_graph_free. */
struct call_graph call_graph_build(LLVMModuleRef module);
void call_graph_free(struct call_graph *graph);

/* Returns the function that the instruction calls, looking through aliases, or null if that is
 * unknown. */
LLVMValueRef call_target(LLVMValueRef call);

/* Both return enum call_trait bits. */
unsigned call_graph_traits(const struct call_graph *graph, LLVMValueRef function);
unsigned call_graph_traits_of_call(const struct call_graph *graph, LLVMValueRef call);

bool call_graph_is_recursive(const struct call_graph *graph, LLVMValueRef function);

/* Returns the kernel and all functions that it may call. With `team_code_only`, regions are listed
 * but their callees are not. The caller frees the list. */
struct ir_list call_graph_reachable(const struct call_graph *graph, LLVMValueRef kernel,
                                    bool team_code_only);
