/* Lets the threads of a parallel region reach a barrier by different paths, on AMD.
 *
 * OpenMP requires only that all threads encounter the same barriers in the same order. AMD's
 * barrier counts wavefronts, so it also needs a wavefront's lanes to arrive together. They do not
 * if they call the barrier's function from different places, or reach it in different iterations of
 * a loop. Likewise, a lane that spins on another lane keeps that lane from running.
 *
 * Where divergence.c cannot rule this out, the pass inlines the functions that wait into the
 * region, and dispatch_loop.c makes its lanes reconverge. Other regions stay as they are. A
 * function that cannot be inlined gets a dispatch loop of its own, and stops the kernel if lanes
 * are missing at a collective. */
#include "compiler/passes/barriers/barriers.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/teams/inline_calls.h"

static bool should_inline(const struct call_graph *graph, LLVMValueRef call) {
  return !runtime_is_entry_point(ir_callee(call)) && barrier_call_waits(graph, call);
}

static void add_lane_checks(LLVMValueRef function) {
  LLVMTypeRef void_type = LLVMVoidTypeInContext(LLVMGetTypeContext(LLVMTypeOf(function)));
  IR_EACH_INSTRUCTION (call, function)
    if (runtime_is_collective(ir_callee(call)) && !barrier_is_chunk_request(call)) {
      LLVMBuilderRef builder = ir_builder_before(call);
      ir_build_call(builder, "__lighter_check_lanes", void_type, NULL, 0);
      LLVMDisposeBuilder(builder);
    }
}

/* Returns the functions that wait and that the regions still call after inlining. */
static struct ir_list find_callees(const struct call_graph *graph, struct ir_list regions) {
  struct ir_list callees = {0};
  struct ir_map is_listed = {0};
  IR_EACH (region, regions) {
    struct ir_list reached = call_graph_reachable(graph, region, false);
    IR_EACH (function, reached)
      if (call_graph_traits(graph, function) & CALL_WAITS && !runtime_is_entry_point(function) &&
          !ir_map_get(&is_listed, function)) {
        ir_map_set(&is_listed, function, true);
        ir_list_add(&callees, function);
      }
    ir_list_free(&reached);
  }
  ir_map_free(&is_listed);
  return callees;
}

static void add_dispatch_loops(LLVMModuleRef module, struct ir_list regions) {
  struct call_graph graph = call_graph_build(module);
  struct ir_list callees = find_callees(&graph, regions);
  inline_calls(module, &graph, callees, should_inline);
  IR_EACH (region, regions)
    barrier_add_dispatch_loop(region);
  IR_EACH (function, callees) {
    barrier_add_dispatch_loop(function);
    add_lane_checks(function);
  }
  ir_list_free(&callees);
  call_graph_free(&graph);
}

void lt_reconverge_at_barriers(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module) {
    struct ir_list spin_loops = barrier_find_spin_loops(function);
    if (spin_loops.count)
      ir_add_attribute(function, SPINS_ATTRIBUTE);
    ir_list_free(&spin_loops);
  }
  struct call_graph graph = call_graph_build(module);
  struct ir_list regions = {0};
  IR_EACH_FUNCTION (function, module)
    if (is_region(function) && barrier_may_diverge(&graph, function))
      ir_list_add(&regions, function);
  if (regions.count) {
    inline_calls(module, &graph, regions, should_inline);
    add_dispatch_loops(module, regions);
  }
  ir_list_free(&regions);
  call_graph_free(&graph);
}
