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
 * leave them, share one call. A spin loop is cut too, so that the other lanes run between its
 * iterations. */
#include <stdlib.h>

#include "compiler/passes/barriers/barriers.h"
#include "compiler/passes/barriers/segments.h"
#include "compiler/passes/common/control_flow.h"

enum { NO_CALL };

struct dispatcher {
  LLVMValueRef function;
  LLVMBuilderRef builder;
  LLVMTypeRef integer;
  LLVMBasicBlockRef after_calls;
  struct ir_list call_blocks; /* call `i + 1` is in block `i` */
  size_t chunk_requests;      /* how many of the first calls ask for a chunk */
  struct ir_list arguments;   /* the variables that all calls share */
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

/* Builds the condition that no lane has a call with a lower number. Only chunk requests need
 * ordering: for any other collective, all lanes reach the same one. */
static LLVMValueRef build_may_call(const struct dispatcher *dispatcher, LLVMValueRef state) {
  LLVMBuilderRef builder = dispatcher->builder;
  LLVMContextRef context = LLVMGetTypeContext(dispatcher->integer);
  LLVMValueRef may_call = LLVMConstAllOnes(LLVMInt1TypeInContext(context));
  for (size_t call = NO_CALL; call <= dispatcher->chunk_requests; call++) {
    LLVMValueRef is_below =
        LLVMBuildICmp(builder, LLVMIntULT, state,
                      number(dispatcher, (call + 1) * dispatcher->segments.count), "");
    LLVMValueRef lanes = ir_build_call(builder, "llvm.amdgcn.ballot.i64",
                                       LLVMInt64TypeInContext(context), &is_below, 1);
    LLVMValueRef is_next = LLVMBuildOr(builder, is_below, LLVMBuildIsNull(builder, lanes, ""), "");
    may_call = LLVMBuildAnd(builder, may_call, is_next, "");
  }
  return may_call;
}

static void build_calls(const struct dispatcher *dispatcher, LLVMBasicBlockRef reconverged) {
  LLVMBuilderRef builder = dispatcher->builder;
  LLVMBasicBlockRef make_call = add_block(dispatcher, "serve");
  size_t segments = dispatcher->segments.count;
  begin_convergent_block(dispatcher, reconverged);
  LLVMValueRef state = load(dispatcher, dispatcher->state);
  LLVMBuildCondBr(builder, build_may_call(dispatcher, state), make_call, dispatcher->after_calls);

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

/* Code that leads only to a return lies outside the dispatch loop, and would run only once no lane
 * is spinning. So a call that does nothing goes before each return, which brings that code into the
 * loop. */
static void cut_at_spin_loops(struct dispatcher *dispatcher, struct ir_list *calls) {
  struct ir_list spin_loops = barrier_find_spin_loops(dispatcher->function);
  IR_EACH (spin_loop, spin_loops)
    cut_before(dispatcher, spin_loop, NO_CALL);
  IR_EACH_INSTRUCTION (at, dispatcher->function)
    if (spin_loops.count && LLVMIsAReturnInst(at)) {
      LLVMPositionBuilderBefore(dispatcher->builder, at);
      ir_list_add(calls,
                  ir_build_call(dispatcher->builder, "llvm.donothing", LLVMTypeOf(at), NULL, 0));
    }
  ir_list_free(&spin_loops);
}

void barrier_add_dispatch_loop(LLVMValueRef function) {
  ir_remove_attribute(function, "optnone"); /* or LLVM's passes would skip it */
  ir_run_llvm_passes_on(function, "unreachableblockelim");
  struct ir_list calls = {0};
  IR_EACH_INSTRUCTION (at, function)
    if (runtime_is_collective(ir_callee(at)))
      ir_list_add(&calls, at);
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
  struct dispatcher dispatcher = {.function = function,
                                  .builder = LLVMCreateBuilderInContext(context),
                                  .integer = LLVMInt32TypeInContext(context)};
  cut_at_spin_loops(&dispatcher, &calls);
  dispatcher.after_calls = add_block(&dispatcher, "served");
  begin_convergent_block(&dispatcher, dispatcher.after_calls);
  LLVMValueRef back_edge =
      LLVMBuildBr(dispatcher.builder, dispatcher.after_calls); /* until there is a loop */
  move_calls(&dispatcher, calls, true);
  dispatcher.chunk_requests = dispatcher.call_blocks.count;
  move_calls(&dispatcher, calls, false);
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
