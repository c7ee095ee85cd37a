/* Escape analysis: who can reach a local variable, and what they may do to it. */
#pragma once
#include "compiler/passes/teams/call_graph.h"

struct escape {
  bool is_published;       /* its address went where it cannot be followed; all else is unknown */
  bool is_seen_by_region;  /* a parallel region that starts while it lives can reach it */
  bool is_passed;          /* its function lets a callee other than a region reach it */
  bool is_written_blindly; /* by other than a plain store of its function's that names it */
  struct ir_list holders;  /* the locals that may hold its address; the caller frees the list */
};

struct escape escape_of(const struct call_graph *graph, LLVMValueRef alloca);
