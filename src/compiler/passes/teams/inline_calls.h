#pragma once
#include "compiler/passes/teams/call_graph.h"

/* Is asked only about direct calls that can be inlined, of functions other than regions. */
typedef bool call_filter(const struct call_graph *graph, LLVMValueRef call);

/* Inlines the wanted calls of these functions, and then those that came with them. Nothing else is
 * inlined, since later passes know the runtime's functions by name. */
void inline_calls(LLVMModuleRef module, const struct call_graph *graph, struct ir_list callers,
                  call_filter *is_wanted);
