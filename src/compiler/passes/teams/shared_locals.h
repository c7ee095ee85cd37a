/* Decides which local variables cannot stay on a thread's stack. */
#pragma once
#include "compiler/passes/teams/call_graph.h"

/* Who runs a kernel's team code. */
enum team_mode {
  TEAM_ALONE,   /* thread 0, and the others end at once: there is no parallel region */
  TEAM_SPMD,    /* all threads, with guards */
  TEAM_GENERIC, /* a main thread, while the others wait for regions */
};

/* The static allocas of a kernel that the team has to have one copy of. The caller frees the list.
 */
struct ir_list shared_locals_of_kernel(const struct call_graph *graph, LLVMValueRef kernel,
                                       enum team_mode mode);

/* Where any other function may run. */
enum { RUNS_BESIDE_OTHERS = 1, RUNS_ON_MAIN_THREAD = 2 };

/* Its static allocas that always belong on the heap, and those that do so only in team code. */
struct heap_locals {
  struct ir_list always, in_team_code;
};
struct heap_locals heap_locals_of(const struct call_graph *graph, LLVMValueRef function,
                                  unsigned runs);
