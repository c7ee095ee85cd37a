/* Decides which local variables cannot stay on a thread's stack. */
#pragma once
#include "compiler/passes/teams/call_graph.h"

/* Which threads run a kernel's team code. */
enum team_mode {
  TEAM_SINGLE_THREAD, /* thread 0 alone, in a kernel with no parallel region */
  TEAM_SPMD,          /* all threads, with guards */
  TEAM_GENERIC,       /* a main thread, while the others wait for regions */
};

/* Returns the kernel's static allocas of which the team must have a single copy, or which are too
 * large for the stack. The caller frees the list. */
struct ir_list shared_locals_of_kernel(const struct call_graph *graph, LLVMValueRef kernel,
                                       enum team_mode mode);

/* How a function other than a kernel may run: in a kernel that has parallel regions, and in a
 * generic kernel's team code. */
enum { RUNS_MULTITHREADED = 1, RUNS_ON_MAIN_THREAD = 2 };

/* A function's static allocas that always belong on the heap, and those that belong there only when
 * it runs as team code. The caller frees both lists. */
struct heap_locals {
  struct ir_list always, in_team_code;
};
struct heap_locals heap_locals_of(const struct call_graph *graph, LLVMValueRef function,
                                  unsigned runs);
