/* What each function of a linked program may come to call. The runtime's entry points are leaves,
 * apart from the functions that they are given. */
#pragma once
#include "compiler/passes/common/hash_map.h"
#include "compiler/passes/teams/runtime.h"

enum call_trait {
  CALL_STARTS_REGION = 1,
  CALL_STARTS_KERNEL = 2,    /* with -g, __kmpc_target_init is not in the kernel itself */
  CALL_CHANGES_STATE = 4,    /* as runtime_changes_state says, outside parallel regions */
  CALL_VARIES = 8,           /* its result or effect depends on which thread makes it */
  CALL_HAS_LARGE_LOCAL = 16, /* outside parallel regions, of several KiB */
  CALL_WAITS = 32,           /* in a collective or by polling, outside further parallel regions */
};

struct call_graph {
  struct call_node *nodes;
  size_t count;
  struct ir_map index;
};

/* Knows only the functions and calls that the module has now. */
struct call_graph call_graph_of(LLVMModuleRef module);
void call_graph_free(struct call_graph *graph);

/* The function that the instruction calls, through any alias; null if that is unknown. */
LLVMValueRef call_target(LLVMValueRef call);

/* Both give enum call_trait bits. */
unsigned call_graph_traits(const struct call_graph *graph, LLVMValueRef function);
unsigned call_graph_traits_of_call(const struct call_graph *graph, LLVMValueRef call);

bool call_graph_is_recursive(const struct call_graph *graph, LLVMValueRef function);

/* The kernel and the functions that it may call. With `team_code_only`, the functions of regions
 * are listed but not followed. The caller frees the list. */
struct ir_list call_graph_reach(const struct call_graph *graph, LLVMValueRef kernel,
                                bool team_code_only);
