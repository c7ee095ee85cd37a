/* Lets the threads of a parallel region wait for each other on AMD: at a barrier that they reach by
 * different paths, for a lock, or in a spin loop.
 *
 * OpenMP requires only that all threads encounter the same barriers in the same order. AMD's
 * barrier counts wavefronts, so it also needs a wavefront's lanes to arrive together. They do not
 * if they call the barrier's function from different places, or reach it in different iterations of
 * a loop. Likewise, a lane that waits for another lane keeps that lane from running.
 *
 * Where divergence.c and spin_loops.c cannot rule this out, the pass replaces the region with a
 * copy that holds all the code that waits (flatten.h), and dispatch_loop.c makes that copy's lanes
 * take turns and reconverge. Other regions stay as they are.
 *
 * LLVM cannot inline a call whose arguments do not match the function's definition. Such a function
 * gets a dispatch loop of its own, and stops the kernel if lanes are missing at a collective. */
#include "compiler/passes/barriers/barriers.h"
#include "compiler/passes/barriers/flatten.h"
#include "compiler/passes/passes.h"

struct program {
  struct wait_graph graph;
  struct ir_set replaced; /* regions */
  struct ir_list copies;  /* in the same order */
};

static void replace_polling_regions(struct program *program, struct ir_list regions) {
  struct flattening flattening = {.graph = &program->graph, .follows_polls = true};
  flatten_regions(&flattening, regions);
  /* Unoptimised code hides its data flow in variables. */
  static const char simplify[] = "sroa,instcombine<no-verify-fixpoint>,simplifycfg,sroa";
  IR_EACH (subroutine, flattening.subroutines)
    ir_run_llvm_passes_on(subroutine, simplify);
  struct ir_list copies = {0};
  struct ir_set yielding = {0};
  for (size_t i = 0; i < regions.count; i++) {
    LLVMValueRef copy = flattening.region_copies.items[i];
    ir_run_llvm_passes_on(copy, simplify);
    struct ir_list parts = flatten_parts_of(&flattening, copy);
    bool may_spin = false;
    IR_EACH (part, parts)
      may_spin = may_spin || barrier_may_spin(&program->graph, part);
    if (may_spin) {
      ir_set_add(&program->replaced, regions.items[i]);
      ir_list_add(&program->copies, copy);
      ir_list_add(&copies, copy);
      IR_EACH (part, parts)
        ir_set_add(&yielding, part);
    }
    ir_list_free(&parts);
  }
  IR_EACH (part, yielding.members)
    barrier_add_yields(&program->graph, part);
  flatten_runtime_calls(&flattening, yielding.members);
  recursion_remove(&flattening, copies);
  ir_set_free(&yielding);
  ir_list_free(&copies);
  flatten_free(&flattening);
}

static void replace_diverging_regions(struct program *program, struct ir_list candidates) {
  struct ir_list regions = {0};
  IR_EACH (region, candidates)
    if (ir_set_add(&program->replaced, region))
      ir_list_add(&regions, region);
  struct flattening flattening = {.graph = &program->graph};
  flatten_regions(&flattening, regions);
  recursion_remove(&flattening, flattening.region_copies);
  IR_EACH (copy, flattening.region_copies)
    ir_list_add(&program->copies, copy);
  flatten_free(&flattening);
  ir_list_free(&regions);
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

/* Adds to `callees` the functions that the instruction may call and that reach a collective. An
 * indirect call in a copy reaches none, since those have been made direct. */
static void add_callees(const struct wait_graph *graph, LLVMValueRef instruction,
                        struct ir_set *callees) {
  struct ir_list called = wait_graph_callees(graph, instruction);
  IR_EACH (callee, called)
    if (wait_graph_traits(graph, callee) & WAIT_AT_COLLECTIVE && !runtime_is_collective(callee))
      ir_set_add(callees, callee);
  ir_list_free(&called);
}

static void add_dispatch_loops(const struct program *program) {
  struct ir_set callees = {0};
  IR_EACH (copy, program->copies) {
    IR_EACH_INSTRUCTION (at, copy)
      if (ir_callee(at))
        add_callees(&program->graph, at, &callees);
    barrier_add_dispatch_loop(copy);
  }
  IR_EACH (function, callees.members) {
    IR_EACH_INSTRUCTION (at, function)
      add_callees(&program->graph, at, &callees);
    barrier_add_dispatch_loop(function);
    add_lane_checks(function);
  }
  ir_set_free(&callees);
}

/* To the wait graph, whatever runs a task may run any task. The call graph knows which ones the
 * region creates. */
static bool may_poll(const struct wait_graph *waits, const struct call_graph *calls,
                     LLVMValueRef region) {
  if (!(wait_graph_traits(waits, region) & WAIT_BY_POLLING))
    return false;
  struct ir_list reached = call_graph_reachable(calls, region, false);
  bool polls = false;
  IR_EACH (function, reached)
    polls = polls || wait_graph_traits(waits, function) & WAIT_POLLS_ITSELF;
  ir_list_free(&reached);
  return polls;
}

void lt_reconverge_at_barriers(LLVMModuleRef module) {
  struct program program = {.graph = wait_graph_build(module)};
  if (barrier_fix_parameters(&program.graph, module)) {
    wait_graph_free(&program.graph);
    program.graph = wait_graph_build(module);
  }
  barrier_serialise_callbacks(&program.graph, module);
  struct call_graph graph = call_graph_build(module);
  struct ir_list polling = {0}, diverging = {0};
  IR_EACH_FUNCTION (function, module) {
    if (!is_region(function))
      continue;
    if (may_poll(&program.graph, &graph, function))
      ir_list_add(&polling, function);
    if (barrier_may_diverge(&graph, function))
      ir_list_add(&diverging, function);
  }
  call_graph_free(&graph);

  replace_polling_regions(&program, polling);
  replace_diverging_regions(&program, diverging);
  add_dispatch_loops(&program);
  for (size_t i = 0; i < program.copies.count; i++)
    LLVMReplaceAllUsesWith(program.replaced.members.items[i], program.copies.items[i]);
  if (polling.count || diverging.count)
    ir_run_llvm_passes(module, "globaldce");

  ir_list_free(&polling);
  ir_list_free(&diverging);
  ir_list_free(&program.copies);
  ir_set_free(&program.replaced);
  wait_graph_free(&program.graph);
}
