/* What the files of the reconvergence pass share. That pass, in reconverge.c, lets the threads of a
 * parallel region wait for each other on AMD, where the lanes of a wavefront run in lockstep.
 *
 * A "collective" is a runtime call that all of a region's threads make together, such as a barrier
 * or a reduction. A "poll" reads something that another thread may change meanwhile, such as an
 * atomic variable or a lock. A lane "yields" where it lets the other lanes run before it goes on.
 */
#pragma once
#include "compiler/passes/barriers/wait_graph.h"
#include "compiler/passes/teams/call_graph.h"

/* A call of this intrinsic marks a place where the dispatch loop must cut the code. */
#define CUT_FUNCTION "llvm.donothing"

/* Whether the instruction asks for a loop's next chunk. Threads make different numbers of these
 * calls, some while others already wait at the loop's end. The call itself waits only in an ordered
 * loop, which keeps the threads in step. (divergence.c) */
bool barrier_is_chunk_request(LLVMValueRef instruction);

/* Whether lanes that enter the region together might reach one of its collectives separately. */
bool barrier_may_diverge(const struct call_graph *graph, LLVMValueRef region);

/* Replaces the functions that have variable arguments and may wait with ones that can be inlined.
 * Returns whether there was any, in which case the graph is out of date. (variadic.c) */
bool barrier_fix_parameters(const struct wait_graph *graph, LLVMModuleRef module);

/* Makes lanes take turns at each function that may wait and is passed to a collective.
 * (callbacks.c) */
void barrier_serialise_callbacks(const struct wait_graph *graph, LLVMModuleRef module);

/* Whether a thread may wait in the function for a lock, or in a spin loop. The function must have
 * been through flatten_regions. (spin_loops.c) */
bool barrier_may_spin(const struct wait_graph *graph, LLVMValueRef function);

/* Makes each of the function's loops that polls yield in every iteration. */
void barrier_add_yields(const struct wait_graph *graph, LLVMValueRef function);

/* Rewrites the function so that its lanes reconverge before each collective, and yield at each call
 * of YIELD_FUNCTION. (dispatch_loop.c) */
void barrier_add_dispatch_loop(LLVMValueRef function);
