/* Lets the threads of a region come to a barrier by different ways, on AMD.
 *
 * OpenMP asks only that all threads meet the same barriers in the same order. AMD's barrier counts
 * wavefronts, so it also needs a wavefront's lanes to arrive at once. They do not if they call the
 * barrier's function from different places, or reach it in different iterations of a loop. And a
 * lane that waits in a loop for its neighbour keeps that from running.
 *
 * Where divergence.c cannot rule that out, the functions that wait are inlined into the region, and
 * meeting.c brings its lanes together. Other regions stay as they are. What cannot be inlined gets
 * a meeting of its own, and stops the kernel if lanes are missing from that. */
#include "compiler/passes/barriers/barriers.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/teams/inline_calls.h"

static bool is_wanted(const struct call_graph *graph, LLVMValueRef call) {
  return !runtime_is_entry_point(ir_callee(call)) && barrier_call_waits(graph, call);
}

static void check_lanes(LLVMValueRef function) {
  LLVMTypeRef nothing = LLVMVoidTypeInContext(LLVMGetTypeContext(LLVMTypeOf(function)));
  IR_EACH_INSTRUCTION (call, function)
    if (runtime_is_collective(ir_callee(call)) && !barrier_is_early(call)) {
      LLVMBuilderRef builder = ir_builder_before(call);
      ir_build_call(builder, "__lighter_check_lanes", nothing, NULL, 0);
      LLVMDisposeBuilder(builder);
    }
}

/* The functions that wait, and that the regions still call. */
static struct ir_list find_callees(const struct call_graph *graph, struct ir_list regions) {
  struct ir_list callees = {0};
  struct ir_map is_listed = {0};
  IR_EACH (region, regions) {
    struct ir_list reached = call_graph_reach(graph, region, false);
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

static void add_meetings(LLVMModuleRef module, struct ir_list regions) {
  struct call_graph graph = call_graph_of(module);
  struct ir_list callees = find_callees(&graph, regions);
  inline_calls(module, &graph, callees, is_wanted);
  IR_EACH (region, regions)
    barrier_add_meeting(region);
  IR_EACH (function, callees) {
    barrier_add_meeting(function);
    check_lanes(function);
  }
  ir_list_free(&callees);
  call_graph_free(&graph);
}

void lt_reconverge_at_barriers(LLVMModuleRef module) {
  IR_EACH_FUNCTION (function, module) {
    struct ir_list polls = barrier_find_polls(function);
    if (polls.count)
      ir_add_attribute(function, POLLS_ATTRIBUTE);
    ir_list_free(&polls);
  }
  struct call_graph graph = call_graph_of(module);
  struct ir_list regions = {0};
  IR_EACH_FUNCTION (function, module)
    if (is_region(function) && barrier_may_diverge(&graph, function))
      ir_list_add(&regions, function);
  if (regions.count) {
    inline_calls(module, &graph, regions, is_wanted);
    add_meetings(module, regions);
  }
  ir_list_free(&regions);
  call_graph_free(&graph);
}
