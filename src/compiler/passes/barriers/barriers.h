/* What the files of the reconvergence pass share. That pass, in reconverge.c, makes barriers work
 * on AMD, where the lanes of a wavefront run in lockstep.
 *
 * A "collective" is a runtime call that all of a region's threads make together, such as a barrier
 * or a reduction. A call "waits" if it is a collective, or if its callee may reach a collective or
 * a spin loop. */
#pragma once
#include "compiler/passes/teams/call_graph.h"

/* Whether the instruction, which may be of any kind, is a call that waits. (divergence.c) */
bool barrier_call_waits(const struct call_graph *graph, LLVMValueRef instruction);

/* Whether the instruction asks for a loop's next chunk. Threads make different numbers of these
 * calls, some while others already wait at the loop's end. The call itself waits only in an ordered
 * loop, which keeps the threads in step. */
bool barrier_is_chunk_request(LLVMValueRef instruction);

/* Whether lanes that enter the region together might reach one of its collectives separately. */
bool barrier_may_diverge(const struct call_graph *graph, LLVMValueRef region);

/* Returns one instruction from each loop that may be spinning on another thread. The caller frees
 * the list. (spin_loops.c) */
struct ir_list barrier_find_spin_loops(LLVMValueRef function);

/* Rewrites the function so that its lanes reconverge before each collective, and yield to each
 * other in spin loops. (dispatch_loop.c) */
void barrier_add_dispatch_loop(LLVMValueRef function);
