/* Turns a function into one dispatch loop, in which each lane runs until its next collective, and
 * all lanes then make that call together:
 *
 *     segment 0
 *     for (;;) {
 *       if (state == (NO_CALL, 1)) segment 1
 *       if (state == (NO_CALL, 2)) segment 2 ...
 *       if (no lane has a call with a lower number) {
 *         switch (state.call) { the calls }
 *         state.call = NO_CALL;
 *       }
 *     }
 *
 * The code is cut into segments at those calls. Each segment ends by setting the lane's state:
 * which call to make, if any, and which segment to run after it. Whichever path they take, all
 * lanes reach the calls in the same iteration. Copies of a construct, as inlining and unrolling
 * leave them, share one call.
 *
 * A yield is cut too, as a call that does nothing. A lane need not wait for the others to make it,
 * and the others then run before the lane goes on. */
#include <stdlib.h>

#include "compiler/passes/barriers/barriers.h"
#include "compiler/passes/barriers/segments.h"
#include "compiler/passes/common/control_flow.h"

enum { NO_CALL, YIELD /* only in a function that yields */ };

struct dispatcher {
  LLVMValueRef function;
  LLVMBuilderRef builder;
  LLVMTypeRef integer;
  LLVMBasicBlockRef after_calls;
  struct ir_list call_blocks; /* call `i + 1` is in block `i` */
  size_t chunk_requests;      /* the calls up to this one ask for a chunk, or yield */
  bool yields;
  size_t last_collective;   /* in a function that yields; the call after it is the return */
  struct ir_list arguments; /* the variables that all calls share */
  struct ir_list cuts;
  struct ir_map call_at_cut;
  struct segments segments;
  LLVMValueRef state; /* call * segments.count + segment */
};

static LLVMValueRef load(const struct dispatcher *dispatcher, LLVMValueRef variable) {
  return LLVMBuildLoad2(dispatcher->builder, LLVMGetAllocatedType(variable), variable, "");
}

static LLVMValueRef number(const struct dispatcher *dispatcher, size_t value) {
  return LLVMConstInt(dispatcher->integer, value, false);
}

static LLVMBasicBlockRef add_block(const struct dispatcher *dispatcher, const char *name) {
  return LLVMAppendBasicBlockInContext(LLVMGetTypeContext(dispatcher->integer),
                                       dispatcher->function, name);
}

static void begin_block(const struct dispatcher *dispatcher, LLVMBasicBlockRef block) {
  LLVMPositionBuilderAtEnd(dispatcher->builder, block);
  LLVMSetCurrentDebugLocation2(dispatcher->builder, NULL);
}

/* Starts a block with a convergent call, so that the optimiser neither duplicates nor bypasses the
 * block. This intrinsic emits no machine code. */
static void begin_convergent_block(const struct dispatcher *dispatcher, LLVMBasicBlockRef block) {
  begin_block(dispatcher, block);
  ir_build_call(dispatcher->builder, "llvm.amdgcn.wave.barrier",
                LLVMVoidTypeInContext(LLVMGetTypeContext(dispatcher->integer)), NULL, 0);
}

/* Whether two calls are copies of one construct. Calls that pass different functions to the runtime
 * belong to different constructs. */
static bool are_copies(LLVMValueRef call, LLVMValueRef other) {
  if (ir_callee(call) != ir_callee(other) ||
      LLVMGetCalledFunctionType(call) != LLVMGetCalledFunctionType(other))
    return false;
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    if (LLVMIsAFunction(LLVMGetOperand(call, i)) &&
        LLVMGetOperand(call, i) != LLVMGetOperand(other, i))
      return false;
  return true;
}

static LLVMValueRef take_variable(struct dispatcher *dispatcher, LLVMTypeRef type,
                                  struct ir_map *is_taken) {
  for (size_t i = 0;; i++) {
    if (i == dispatcher->arguments.count)
      ir_list_add(&dispatcher->arguments,
                  ir_strip_casts(ir_add_local(dispatcher->function, type, 0)));
    LLVMValueRef variable = dispatcher->arguments.items[i];
    if (LLVMGetAllocatedType(variable) == type && !ir_map_get(is_taken, variable)) {
      ir_map_set(is_taken, variable, true);
      return variable;
    }
  }
}

/* Returns that operand for the merged call. Unless all copies pass the same constant, each stores
 * its own value in a variable, which is loaded at the builder's position. */
static LLVMValueRef pass_operand(struct dispatcher *dispatcher, struct ir_list copies,
                                 unsigned index, struct ir_map *is_taken) {
  LLVMValueRef first = LLVMGetOperand(copies.items[0], index);
  bool is_fixed = LLVMIsAConstant(first);
  IR_EACH (call, copies)
    is_fixed = is_fixed && LLVMGetOperand(call, index) == first;
  if (is_fixed)
    return first;
  LLVMValueRef variable = take_variable(dispatcher, LLVMTypeOf(first), is_taken);
  IR_EACH (call, copies) {
    LLVMBuilderRef builder = ir_builder_before(call);
    LLVMBuildStore(builder, LLVMGetOperand(call, index), variable);
    LLVMDisposeBuilder(builder);
  }
  return load(dispatcher, variable);
}

static void cut_before(struct dispatcher *dispatcher, LLVMValueRef instruction, size_t call) {
  LLVMBasicBlockRef before, after = ir_split_block(instruction, &before);
  begin_block(dispatcher, before);
  LLVMValueRef cut = LLVMBuildBr(dispatcher->builder, after);
  ir_list_add(&dispatcher->cuts, cut);
  ir_map_set(&dispatcher->call_at_cut, cut, call);
}

/* Replaces the call with a cut. `result` is the variable that holds the merged call's result, or
 * null. */
static void cut_at(struct dispatcher *dispatcher, LLVMValueRef call, LLVMValueRef result) {
  cut_before(dispatcher, call, dispatcher->call_blocks.count);
  if (result) {
    LLVMPositionBuilderBefore(dispatcher->builder, call);
    LLVMReplaceAllUsesWith(call, load(dispatcher, result));
  }
  LLVMInstructionEraseFromParent(call);
}

static void merge_copies(struct dispatcher *dispatcher, struct ir_list copies) {
  LLVMBasicBlockRef block = add_block(dispatcher, "call");
  ir_list_add(&dispatcher->call_blocks, LLVMBasicBlockAsValue(block));
  begin_block(dispatcher, block);
  struct ir_map is_taken = {0};
  LLVMValueRef call = LLVMInstructionClone(copies.items[0]), result = NULL;
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(call); i++)
    LLVMSetOperand(call, i, pass_operand(dispatcher, copies, i, &is_taken));
  LLVMInsertIntoBuilder(dispatcher->builder, call);
  if (LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind) {
    result = take_variable(dispatcher, LLVMTypeOf(call), &is_taken);
    LLVMBuildStore(dispatcher->builder, call, result);
  }
  ir_map_free(&is_taken);
  LLVMBuildBr(dispatcher->builder, dispatcher->after_calls);
  IR_EACH (copy, copies)
    cut_at(dispatcher, copy, result);
}

/* Merges either the chunk requests or all the other calls, and sets their entries in `calls` to
 * null. */
static void move_calls(struct dispatcher *dispatcher, struct ir_list calls, bool chunk_requests) {
  for (size_t first = 0; first < calls.count; first++) {
    LLVMValueRef model = calls.items[first];
    if (!model || barrier_is_chunk_request(model) != chunk_requests)
      continue;
    struct ir_list copies = {0};
    ir_list_add(&copies, model);
    calls.items[first] = NULL;
    for (size_t i = first + 1; i < calls.count; i++)
      if (calls.items[i] && are_copies(model, calls.items[i])) {
        ir_list_add(&copies, calls.items[i]);
        calls.items[i] = NULL;
      }
    merge_copies(dispatcher, copies);
    ir_list_free(&copies);
  }
}

/* Builds the state test for each segment, starting in the block `test`, and returns the empty block
 * after the last. `ends` receives the block that follows each segment. The tests are in reverse
 * postorder, so that lanes which diverge at an `if` reconverge in the same iteration. */
static LLVMBasicBlockRef build_tests(const struct dispatcher *dispatcher, LLVMBasicBlockRef test,
                                     LLVMBasicBlockRef *ends) {
  ends[0] = test;
  struct ir_list blocks = ir_blocks_in_postorder(dispatcher->function);
  for (size_t i = blocks.count; i--;) {
    LLVMBasicBlockRef block = LLVMValueAsBasicBlock(blocks.items[i]);
    size_t segment = segments_number_of(&dispatcher->segments, block);
    if (block != dispatcher->segments.items[segment].entry)
      continue;
    begin_convergent_block(dispatcher, test);
    test = ends[segment] = add_block(dispatcher, "test");
    LLVMBuildCondBr(dispatcher->builder,
                    LLVMBuildICmp(dispatcher->builder, LLVMIntEQ,
                                  load(dispatcher, dispatcher->state), number(dispatcher, segment),
                                  ""),
                    block, test);
  }
  ir_list_free(&blocks);
  return test;
}

static void redirect_segment_exits(const struct dispatcher *dispatcher,
                                   const LLVMBasicBlockRef *ends) {
  const struct segments *segments = &dispatcher->segments;
  for (size_t i = 1; i < segments->count; i++) {
    size_t call = i <= dispatcher->cuts.count
                      ? ir_map_get(&dispatcher->call_at_cut, dispatcher->cuts.items[i - 1])
                      : NO_CALL;
    IR_EACH (branch, segments->items[i].incoming) {
      LLVMPositionBuilderBefore(dispatcher->builder, branch);
      LLVMBuildStore(dispatcher->builder, number(dispatcher, call * segments->count + i),
                     dispatcher->state);
      LLVMSetSuccessor(branch, 0,
                       ends[segments_number_of(segments, LLVMGetInstructionParent(branch))]);
    }
  }
}

static LLVMValueRef build_is_at_most(const struct dispatcher *dispatcher, LLVMValueRef state,
                                     size_t call) {
  return LLVMBuildICmp(dispatcher->builder, LLVMIntULT, state,
                       number(dispatcher, (call + 1) * dispatcher->segments.count), "");
}

static LLVMValueRef build_ballot(const struct dispatcher *dispatcher, LLVMValueRef condition) {
  return ir_build_call(dispatcher->builder, "llvm.amdgcn.ballot.i64",
                       LLVMInt64TypeInContext(LLVMGetTypeContext(dispatcher->integer)), &condition,
                       1);
}

static LLVMValueRef build_no_lane(const struct dispatcher *dispatcher, LLVMValueRef condition) {
  return LLVMBuildIsNull(dispatcher->builder, build_ballot(dispatcher, condition), "");
}

/* Builds the condition that no lane has a call with a lower number. Only chunk requests need
 * ordering: for any other collective, all lanes reach the same one. */
static LLVMValueRef build_may_call(const struct dispatcher *dispatcher, LLVMValueRef state) {
  LLVMBuilderRef builder = dispatcher->builder;
  LLVMContextRef context = LLVMGetTypeContext(dispatcher->integer);
  LLVMValueRef may_call = LLVMConstAllOnes(LLVMInt1TypeInContext(context));
  for (size_t call = NO_CALL; call <= dispatcher->chunk_requests; call++) {
    LLVMValueRef is_below = build_is_at_most(dispatcher, state, call);
    LLVMValueRef is_next = LLVMBuildOr(builder, is_below, build_no_lane(dispatcher, is_below), "");
    may_call = LLVMBuildAnd(builder, may_call, is_next, "");
  }
  return may_call;
}

static LLVMValueRef build_question(const struct dispatcher *dispatcher, const char *name,
                                   LLVMValueRef argument) {
  return LLVMBuildIsNotNull(
      dispatcher->builder,
      ir_build_call(dispatcher->builder, name, dispatcher->integer, &argument, argument != NULL),
      "");
}

/* Builds the condition for a function that yields. The runtime chooses the lanes that resume after
 * a yield. A lane makes a collective at once if it is alone in a nested region, or only asks for a
 * chunk of an unordered loop. The others make theirs together. Lanes return only when all can. */
static LLVMValueRef build_may_continue(const struct dispatcher *dispatcher, LLVMValueRef state,
                                       LLVMValueRef round) {
  LLVMBuilderRef builder = dispatcher->builder;
  LLVMValueRef is_running = build_is_at_most(dispatcher, state, YIELD);
  LLVMValueRef is_unfinished = build_is_at_most(dispatcher, state, dispatcher->last_collective);
  LLVMValueRef may_call = build_no_lane(dispatcher, is_unfinished);
  if (dispatcher->last_collective > YIELD) {
    LLVMValueRef is_alone = build_question(dispatcher, "__lighter_is_alone", NULL);
    if (dispatcher->chunk_requests > YIELD) {
      LLVMValueRef is_unordered =
          LLVMBuildNot(builder, build_question(dispatcher, "__lighter_is_loop_ordered", NULL), "");
      LLVMValueRef is_request = build_is_at_most(dispatcher, state, dispatcher->chunk_requests);
      is_alone = LLVMBuildSelect(builder, is_request,
                                 LLVMBuildOr(builder, is_alone, is_unordered, ""), is_alone, "");
    }
    is_alone = LLVMBuildAnd(builder, is_unfinished, is_alone, "");
    LLVMValueRef have_all_arrived =
        build_no_lane(dispatcher, LLVMBuildOr(builder, is_running, is_alone, ""));
    may_call = LLVMBuildSelect(builder, is_unfinished,
                               LLVMBuildOr(builder, is_alone, have_all_arrived, ""), may_call, "");
  }
  return LLVMBuildSelect(builder, is_running,
                         build_question(dispatcher, "__lighter_may_resume", round), may_call, "");
}

/* Begins a round of a function that yields, and returns its number.
 *
 * A lane that aborts leaves the loop, and its abort runs only once the other lanes have left too.
 * They may be waiting for its lock, so they leave as soon as a lane is missing. The empty assembly
 * keeps the optimiser from removing that exit. */
static LLVMValueRef begin_round(const struct dispatcher *dispatcher) {
  LLVMBuilderRef builder = dispatcher->builder;
  LLVMContextRef context = LLVMGetTypeContext(dispatcher->integer);
  LLVMValueRef all = LLVMConstAllOnes(LLVMInt1TypeInContext(context));
  LLVMValueRef rounds = ir_strip_casts(ir_add_local(dispatcher->function, dispatcher->integer, 0));
  LLVMBasicBlockRef block = LLVMGetInsertBlock(builder);
  LLVMPositionBuilderBefore(
      builder, LLVMGetBasicBlockTerminator(LLVMGetEntryBasicBlock(dispatcher->function)));
  LLVMBuildStore(builder, number(dispatcher, 0), rounds);
  LLVMValueRef lanes_at_start = build_ballot(dispatcher, all);

  LLVMBasicBlockRef complete = add_block(dispatcher, "round"), stop = add_block(dispatcher, "stop");
  begin_block(dispatcher, block);
  LLVMBuildCondBr(
      builder, LLVMBuildICmp(builder, LLVMIntEQ, build_ballot(dispatcher, all), lanes_at_start, ""),
      complete, stop);
  begin_block(dispatcher, stop);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false);
  LLVMBuildCall2(builder, type,
                 LLVMGetInlineAsm(type, "", 0, "", 0, true, false, LLVMInlineAsmDialectATT, false),
                 NULL, 0, "");
  LLVMBuildUnreachable(builder);

  begin_block(dispatcher, complete);
  LLVMValueRef round = LLVMBuildAdd(builder, load(dispatcher, rounds), number(dispatcher, 1), "");
  LLVMBuildStore(builder, round, rounds);
  return round;
}

static void build_calls(const struct dispatcher *dispatcher, LLVMBasicBlockRef reconverged) {
  LLVMBuilderRef builder = dispatcher->builder;
  LLVMBasicBlockRef make_call = add_block(dispatcher, "serve");
  size_t segments = dispatcher->segments.count;
  begin_convergent_block(dispatcher, reconverged);
  LLVMValueRef state = load(dispatcher, dispatcher->state);
  LLVMValueRef may_call = dispatcher->yields
                              ? build_may_continue(dispatcher, state, begin_round(dispatcher))
                              : build_may_call(dispatcher, state);
  LLVMBuildCondBr(builder, may_call, make_call, dispatcher->after_calls);

  begin_block(dispatcher, make_call);
  LLVMBuildStore(builder, LLVMBuildURem(builder, state, number(dispatcher, segments), ""),
                 dispatcher->state);
  LLVMValueRef choice =
      LLVMBuildSwitch(builder, LLVMBuildUDiv(builder, state, number(dispatcher, segments), ""),
                      dispatcher->after_calls, 0);
  for (size_t i = 0; i < dispatcher->call_blocks.count; i++)
    LLVMAddCase(choice, number(dispatcher, i + 1),
                LLVMValueAsBasicBlock(dispatcher->call_blocks.items[i]));
}

static void build_loop(struct dispatcher *dispatcher, LLVMValueRef back_edge) {
  dispatcher->state = ir_strip_casts(ir_add_local(dispatcher->function, dispatcher->integer, 0));
  LLVMBasicBlockRef *ends =
      (LLVMBasicBlockRef *)ir_allocate(dispatcher->segments.count, sizeof(LLVMBasicBlockRef));
  build_calls(dispatcher, build_tests(dispatcher, add_block(dispatcher, "test"), ends));
  redirect_segment_exits(dispatcher, ends);
  LLVMSetSuccessor(back_edge, 0, ends[0]);
  free((void *)ends);
}

/* Replaces each call of the named function with a cut. Returns whether there was any. */
static bool cut_at_markers(struct dispatcher *dispatcher, const char *name, size_t call) {
  struct ir_list markers = {0};
  IR_EACH_INSTRUCTION (at, dispatcher->function)
    if (ir_is_call_of(at, name))
      ir_list_add(&markers, at);
  IR_EACH (marker, markers) {
    cut_before(dispatcher, marker, call);
    if (LLVMGetFirstUse(marker))
      LLVMReplaceAllUsesWith(marker, number(dispatcher, true));
    LLVMInstructionEraseFromParent(marker);
  }
  bool has_any = markers.count;
  ir_list_free(&markers);
  return has_any;
}

/* Code that leads only to a return lies outside the dispatch loop, and would run only once no lane
 * is waiting. So each return is cut like a call, which brings that code into the loop. */
static void cut_at_returns(struct dispatcher *dispatcher) {
  dispatcher->last_collective = dispatcher->call_blocks.count;
  struct ir_list returns = {0};
  IR_EACH_INSTRUCTION (at, dispatcher->function)
    if (LLVMIsAReturnInst(at))
      ir_list_add(&returns, at);
  IR_EACH (at, returns)
    cut_before(dispatcher, at, dispatcher->last_collective + 1);
  ir_list_free(&returns);
}

void barrier_add_dispatch_loop(LLVMValueRef function) {
  ir_remove_attribute(function, "optnone"); /* or LLVM's passes would skip it */
  ir_run_llvm_passes_on(function, "unreachableblockelim");
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
  struct dispatcher dispatcher = {.function = function,
                                  .builder = LLVMCreateBuilderInContext(context),
                                  .integer = LLVMInt32TypeInContext(context)};
  dispatcher.after_calls = add_block(&dispatcher, "served");
  begin_convergent_block(&dispatcher, dispatcher.after_calls);
  LLVMValueRef back_edge =
      LLVMBuildBr(dispatcher.builder, dispatcher.after_calls); /* until there is a loop */
  cut_at_markers(&dispatcher, CUT_FUNCTION, NO_CALL);
  dispatcher.yields = cut_at_markers(&dispatcher, YIELD_FUNCTION, YIELD);
  if (dispatcher.yields)
    ir_list_add(&dispatcher.call_blocks, LLVMBasicBlockAsValue(dispatcher.after_calls));
  /* A lane that has finished a loop may be the one that another waits for, so it must not wait at
   * the loop's end. */
  struct ir_list calls = {0};
  IR_EACH_INSTRUCTION (at, function)
    if (runtime_is_collective(ir_callee(at)) &&
        !(dispatcher.yields && ir_is_call_of(at, "__kmpc_dispatch_deinit")))
      ir_list_add(&calls, at);
  move_calls(&dispatcher, calls, true);
  dispatcher.chunk_requests = dispatcher.call_blocks.count;
  move_calls(&dispatcher, calls, false);
  if (dispatcher.yields)
    cut_at_returns(&dispatcher);
  dispatcher.segments = segments_cut(function, dispatcher.cuts);
  segments_share_slots(&dispatcher.segments);
  build_loop(&dispatcher, back_edge);

  segments_free(&dispatcher.segments);
  ir_map_free(&dispatcher.call_at_cut);
  ir_list_free(&dispatcher.cuts);
  ir_list_free(&dispatcher.arguments);
  ir_list_free(&dispatcher.call_blocks);
  LLVMDisposeBuilder(dispatcher.builder);
  ir_list_free(&calls);
}
