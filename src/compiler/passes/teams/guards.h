/* Makes a kernel SPMD: all of a team's threads run its team code together, with the effect of one
 * thread running it. */
#pragma once
#include "compiler/passes/teams/call_graph.h"

/* Whether guards_add can handle the kernel, whose team code must have been inlined. */
bool guards_can_add(const struct call_graph *graph, LLVMValueRef kernel);

/* The kernel's remaining allocas must be safe to keep per thread: written only by direct stores,
 * and passed to no callee but a region. */
void guards_add(const struct call_graph *graph, LLVMValueRef kernel);
