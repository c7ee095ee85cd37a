/* Barriers on AMD, where the lanes of a wavefront run in lockstep. reconverge.c is the pass.
 *
 * A "collective" is a call of the runtime that all of a region's threads make together, such as a
 * barrier or a reduction. A call "waits" if it is one, or is of a function that may make one
 * or poll. */
#pragma once
#include "compiler/passes/teams/call_graph.h"

/* divergence.c. Takes any instruction. */
bool barrier_call_waits(const struct call_graph *graph, LLVMValueRef instruction);

/* Whether it asks for a loop's next chunk. Threads do so different numbers of times, some while
 * others stand at the loop's end. Only in an ordered loop do they wait, and that keeps them in
 * step. */
bool barrier_is_early(LLVMValueRef instruction);

/* Whether lanes that enter the region together might come to one of its collectives apart. */
bool barrier_may_diverge(const struct call_graph *graph, LLVMValueRef region);

/* polls.c. An instruction of each loop that may wait for another thread. The caller frees the list.
 */
struct ir_list barrier_find_polls(LLVMValueRef function);

/* meeting.c. Makes the function's lanes come together before each of its collectives, and give way
 * to each other at its polls. */
void barrier_add_meeting(LLVMValueRef function);
