/* Lets all of a team's threads run its team code together, as if one thread did. */
#pragma once
#include "compiler/passes/teams/call_graph.h"

/* Whether add_guards can do that for the kernel, whose team code has been inlined. */
bool can_guard(const struct call_graph *graph, LLVMValueRef kernel);

/* The kernel's remaining allocas must be safe for each thread to have a copy of: written only by
 * stores that name them, and given to no callee but a region. */
void add_guards(const struct call_graph *graph, LLVMValueRef kernel);
