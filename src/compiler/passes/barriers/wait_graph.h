/* Says how each function of a linked program may wait for other threads, itself or through its
 * callees. Unlike call_graph.h it looks into the runtime, which takes locks and runs tasks, and it
 * matches indirect calls by type. */
#pragma once
#include "compiler/passes/common/hash_map.h"
#include "compiler/passes/common/ir.h"

/* The runtime calls this function before each attempt to take a lock. See device/passes.h. */
#define YIELD_FUNCTION "__lighter_yield"

enum wait_trait {
  WAIT_AT_COLLECTIVE = 1, /* outside nested regions */
  WAIT_BY_POLLING = 2,    /* in the program's own code, which includes its calls for locks */
  WAIT_IN_RUNTIME = 4,    /* the function is the runtime's, and yields */
  WAIT_POLLS_ITSELF = 8,  /* and not only through the program's other functions */
};

struct wait_graph {
  struct ir_map traits;
  struct ir_list pointed_to; /* the functions that an indirect call may reach */
};

/* The graph is a snapshot, in which later functions have no traits. The caller frees it. */
struct wait_graph wait_graph_build(LLVMModuleRef module);
void wait_graph_free(struct wait_graph *graph);

/* Returns enum wait_trait bits. `function` may be null. */
unsigned wait_graph_traits(const struct wait_graph *graph, LLVMValueRef function);

/* Returns the functions that the instruction, which may be of any kind, may call. The body of one
 * of flang's loops counts as called by the loop's caller. The caller frees the list. */
struct ir_list wait_graph_callees(const struct wait_graph *graph, LLVMValueRef instruction);

/* Whether the function comes from the device runtime, be it an entry point or not. */
bool wait_is_in_runtime(LLVMValueRef function);

/* Whether the instruction is a fence or a flush, after which any load may see a new value. */
bool wait_is_fence(LLVMValueRef instruction);

/* Whether the instruction itself is a poll, or a fence. */
bool wait_is_poll(LLVMValueRef instruction);
