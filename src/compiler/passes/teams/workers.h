/* Builds the code for a generic kernel's worker threads, which wait until the main thread names a
 * parallel region for them to run. */
#pragma once
#include "compiler/passes/teams/call_graph.h"

/* What a program's generic kernels share. Initialise with {0}. */
struct workers {
  struct ir_map numbers;  /* from each region to its number, counted from 1 */
  LLVMValueRef arguments; /* in shared memory, large enough for any region's arguments */
};

/* Numbers the regions in `team_code`. Call it before the other functions. */
void workers_prepare(struct workers *workers, struct ir_list team_code);

/* Makes the function hand its regions to the workers whenever a main thread runs it. */
void workers_delegate_regions(const struct workers *workers, LLVMValueRef function);

/* Adds and returns the function through which the kernel's workers run the region of a given
 * number. */
LLVMValueRef workers_add_dispatcher(const struct workers *workers, const struct call_graph *graph,
                                    LLVMValueRef kernel);

void workers_free(struct workers *workers);
