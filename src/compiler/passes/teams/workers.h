/* A generic kernel's workers, which wait for its main thread to name a parallel region. */
#pragma once
#include "compiler/passes/teams/call_graph.h"

/* What a program's generic kernels share. Starts as {0}. */
struct workers {
  struct ir_map numbers;  /* of the regions, from 1 */
  LLVMValueRef arguments; /* a team's variable, with room for those of any region */
};

/* Numbers the regions that these functions start. Call it before any of the rest. */
void workers_prepare(struct workers *workers, struct ir_list team_code);

/* Has the function give its regions to the workers whenever a main thread runs it. */
void workers_take_regions_of(const struct workers *workers, LLVMValueRef function);

/* Makes the function by which the kernel's workers run the region of a given number. */
LLVMValueRef workers_add_dispatcher(const struct workers *workers, const struct call_graph *graph,
                                    LLVMValueRef kernel);

void workers_free(struct workers *workers);
