/* Moves local variables to memory that other threads can reach: shared memory, a pool in global
 * memory, or the runtime's heap. */
#pragma once
#include "compiler/passes/teams/call_graph.h"
#include "compiler/passes/teams/move_local.h"

/* Returns the instruction before which to insert code that must run first in the function. It moves
 * all static allocas above that point. */
LLVMValueRef function_body_start(LLVMValueRef function);

/* Adds a variable in shared memory, so that each team has its own. */
LLVMValueRef team_variable_add(LLVMModuleRef module, LLVMTypeRef type, unsigned alignment);

/* Slots of global memory, which a team claims while it runs. All of a program's kernels share one
 * pool. Initialise with {0}. */
struct team_pool {
  LLVMValueRef placeholder;
  uint64_t slot_size;
  unsigned alignment;
};

/* Moves these static allocas of a kernel to shared memory, and what does not fit to the pool. It
 * sorts `locals`, which the caller still frees. */
void move_to_team_memory(const struct call_graph *graph, LLVMValueRef kernel, struct ir_list locals,
                         struct team_pool *pool);

/* Defines the pool's globals. Call it once, after all calls of move_to_team_memory. */
void team_pool_finish(struct team_pool *pool);

/* Moves these static allocas to the runtime's heap, for as long as the function runs. With
 * `in_team_code_only`, they stay on the stack when the function is called in a parallel region. */
void move_to_heap(LLVMValueRef function, struct ir_list locals, bool in_team_code_only);

/* Does the same for all of the function's dynamic allocas, because a GPU's stack size is fixed at
 * launch and is not checked. Outside team code, a small one stays on the stack. */
void move_dynamic_locals_to_heap(LLVMValueRef function, bool is_team_code);
