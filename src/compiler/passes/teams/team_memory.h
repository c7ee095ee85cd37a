/* Places where a local variable can live if other threads have to reach it. */
#pragma once
#include "compiler/passes/teams/call_graph.h"
#include "compiler/passes/teams/move_local.h"

/* Where code goes that has to run before the function's own. Gathers static allocas above that. */
LLVMValueRef function_start(LLVMValueRef function);

/* Gives a variable of which each team has one. */
LLVMValueRef add_team_variable(LLVMModuleRef module, LLVMTypeRef type, unsigned alignment);

/* Global memory that a program's teams take turns at. Starts as {0}. */
struct team_pool {
  LLVMValueRef placeholder;
  uint64_t slot_size;
  unsigned alignment;
};

/* Moves these static allocas of a kernel to shared memory, and what does not fit to the pool. */
void move_to_team_memory(const struct call_graph *graph, LLVMValueRef kernel, struct ir_list locals,
                         struct team_pool *pool);

/* Makes the pool, once all kernels have said what they need of it. */
void team_pool_finish(struct team_pool *pool);

/* Moves these static allocas to the runtime's heap, for as long as the function runs. With
 * `in_team_code_only`, a call in a parallel region still has them on its stack. */
void move_to_heap(LLVMValueRef function, struct ir_list locals, bool in_team_code_only);

/* The same for all of the function's allocas that are not static, since a GPU's stack has a size
 * that is fixed at the launch and not checked. Outside team code, a small one stays on the stack.
 */
void move_dynamic_locals_to_heap(LLVMValueRef function, bool is_team_code);
