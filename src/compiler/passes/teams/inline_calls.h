/* Inlines selected calls and no others, for passes that need to see some code in one function. */
#pragma once
#include "compiler/passes/teams/call_graph.h"

/* Decides whether to inline a call. It is asked only about direct calls of defined functions that
 * are neither recursive nor regions. */
typedef bool call_filter(const struct call_graph *graph, LLVMValueRef call);

/* Inlines the selected calls in `callers`, and then the selected calls that inlining exposes.
 * Nothing else is inlined, because later passes recognise the runtime's functions by name. */
void inline_calls(LLVMModuleRef module, const struct call_graph *graph, struct ir_list callers,
                  call_filter *should_inline);

/* Likewise, but `choose` is asked about every direct call of a defined function, and must itself
 * keep out of recursion. */
typedef bool call_chooser(const void *context, LLVMValueRef call);
void inline_chosen_calls(LLVMModuleRef module, struct ir_list callers, call_chooser *choose,
                         const void *context);
