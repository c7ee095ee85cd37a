/* Chooses the locals that move off the stack, from their size, their escape analysis and the
 * kernel's mode. */
#include "compiler/passes/teams/shared_locals.h"

#include <stdlib.h>

#include "compiler/passes/teams/escape.h"
#include "compiler/passes/teams/team_memory.h"

/* A GPU reserves a kernel's stack for every resident thread, and gives a kernel with recursion only
 * a few KiB. So a larger local moves even if no other thread needs it. */
enum { MAX_SIZE_ON_STACK = 512 };

static struct ir_list static_locals(LLVMValueRef function) {
  struct ir_list locals = {0};
  for (LLVMValueRef at = ir_first_instruction(function); at; at = LLVMGetNextInstruction(at))
    if (LLVMIsAAllocaInst(at) && local_is_static(at))
      ir_list_add(&locals, at);
  return locals;
}

/* In an SPMD kernel each thread may keep a copy of a local, as long as every thread executes every
 * write to it. */
static bool needs_one_copy(struct escape escape, enum team_mode mode) {
  if (mode == TEAM_SPMD)
    return escape.is_escaped || escape.is_passed || escape.is_written_indirectly;
  return mode == TEAM_GENERIC && (escape.is_escaped || escape.is_seen_by_region);
}

static bool has_any(const struct ir_map *set, struct ir_list values) {
  IR_EACH (value, values)
    if (ir_map_get(set, value))
      return true;
  return false;
}

struct ir_list shared_locals_of_kernel(const struct call_graph *graph, LLVMValueRef kernel,
                                       enum team_mode mode) {
  struct ir_list locals = static_locals(kernel), shared = {0};
  struct escape *escapes = ir_allocate(locals.count, sizeof *escapes);
  for (size_t i = 0; mode != TEAM_SINGLE_THREAD && i < locals.count; i++)
    escapes[i] = escape_analyse(graph, locals.items[i]);

  /* In an SPMD kernel, a local whose address is held in a shared local must be shared too, since
   * all threads read that one address. */
  struct ir_map is_shared = {0};
  for (size_t before = SIZE_MAX; before != shared.count;) {
    before = shared.count;
    for (size_t i = 0; i < locals.count; i++) {
      LLVMValueRef local = locals.items[i];
      if (ir_map_get(&is_shared, local))
        continue;
      if (needs_one_copy(escapes[i], mode) || local_size(local) > MAX_SIZE_ON_STACK ||
          (mode == TEAM_SPMD && has_any(&is_shared, escapes[i].holders))) {
        ir_map_set(&is_shared, local, true);
        ir_list_add(&shared, local);
      }
    }
  }
  for (size_t i = 0; i < locals.count; i++)
    ir_list_free(&escapes[i].holders);
  free(escapes);
  ir_map_free(&is_shared);
  ir_list_free(&locals);
  return shared;
}

struct heap_locals heap_locals_of(const struct call_graph *graph, LLVMValueRef function,
                                  unsigned runs) {
  struct heap_locals found = {0};
  struct ir_list locals = static_locals(function);
  bool starts_regions = runs & RUNS_ON_MAIN_THREAD && !is_region(function) &&
                        call_graph_traits(graph, function) & CALL_STARTS_REGION;
  IR_EACH (local, locals) {
    bool is_shareable =
        runs & RUNS_MULTITHREADED && LLVMGetMetadata(local, shareable_metadata_kind(local));
    struct escape escape = {0};
    if (is_shareable || starts_regions)
      escape = escape_analyse(graph, local);
    if ((is_shareable && escape.is_escaped) ||
        (call_graph_is_recursive(graph, function) && local_size(local) > MAX_SIZE_ON_STACK))
      ir_list_add(&found.always, local);
    else if (starts_regions && (escape.is_escaped || escape.is_seen_by_region))
      ir_list_add(&found.in_team_code, local);
    ir_list_free(&escape.holders);
  }
  ir_list_free(&locals);
  return found;
}
