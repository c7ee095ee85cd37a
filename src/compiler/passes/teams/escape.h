/* Escape analysis: finds which code can reach a local variable, and what that code may do to it. */
#pragma once
#include "compiler/passes/teams/call_graph.h"

struct escape {
  bool is_escaped;            /* the address could not be tracked, so the rest is unknown */
  bool is_seen_by_region;     /* a parallel region that starts during its life can reach it */
  bool is_passed;             /* a callee other than a region can reach it */
  bool is_written_indirectly; /* other than by a direct, plain store in its own function */
  struct ir_list holders;     /* the locals that may hold its address */
};

/* The caller frees the result's `holders`. */
struct escape escape_analyse(const struct call_graph *graph, LLVMValueRef alloca);
