/* Turns a function into one loop, in which each lane runs on to its next collective:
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
 * The code is cut into segments at those calls. Each ends by setting the lane's state: which call
 * to make, if any, and which segment to run after it. Whichever way a lane takes, all come to the
 * calls in one iteration. Copies of a construct, as inlining and unrolling leave them, share one
 * call. A loop that polls is cut too, so that the other lanes run between its iterations. */
#include <stdlib.h>

#include "compiler/passes/barriers/barriers.h"
#include "compiler/passes/barriers/segments.h"
#include "compiler/passes/common/control_flow.h"

enum { NO_CALL };

struct meeting {
  LLVMValueRef function;
  LLVMBuilderRef builder;
  LLVMTypeRef integer;
  LLVMBasicBlockRef served;   /* follows the calls */
  struct ir_list call_blocks; /* call `i + 1` is in block `i` */
  size_t early_calls;         /* which come first */
  struct ir_list arguments;   /* the variables that all calls share */
  struct ir_list cuts;
  struct ir_map call_at_cut;
  struct segments segments;
  LLVMValueRef state; /* call * segments.count + segment */
};

static LLVMValueRef load(const struct meeting *meeting, LLVMValueRef variable) {
  return LLVMBuildLoad2(meeting->builder, LLVMGetAllocatedType(variable), variable, "");
}

static LLVMValueRef number(const struct meeting *meeting, size_t value) {
  return LLVMConstInt(meeting->integer, value, false);
}

static LLVMBasicBlockRef add_block(const struct meeting *meeting, const char *name) {
  return LLVMAppendBasicBlockInContext(LLVMGetTypeContext(meeting->integer), meeting->function,
                                       name);
}

static void begin(const struct meeting *meeting, LLVMBasicBlockRef block) {
  LLVMPositionBuilderAtEnd(meeting->builder, block);
  LLVMSetCurrentDebugLocation2(meeting->builder, NULL);
}

/* The optimiser neither copies nor bypasses a block with a convergent call. This one is no code. */
static void begin_pinned(const struct meeting *meeting, LLVMBasicBlockRef block) {
  begin(meeting, block);
  ir_build_call(meeting->builder, "llvm.amdgcn.wave.barrier",
                LLVMVoidTypeInContext(LLVMGetTypeContext(meeting->integer)), NULL, 0);
}

/* The functions that the runtime is given tell one construct from another. */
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

static LLVMValueRef take_variable(struct meeting *meeting, LLVMTypeRef type,
                                  struct ir_map *is_taken) {
  for (size_t i = 0;; i++) {
    if (i == meeting->arguments.count)
      ir_list_add(&meeting->arguments, ir_strip_casts(ir_add_local(meeting->function, type, 0)));
    LLVMValueRef variable = meeting->arguments.items[i];
    if (LLVMGetAllocatedType(variable) == type && !ir_map_get(is_taken, variable)) {
      ir_map_set(is_taken, variable, true);
      return variable;
    }
  }
}

/* Gives what the one call is to have as that operand. Loads it at the builder's place. */
static LLVMValueRef pass_operand(struct meeting *meeting, struct ir_list copies, unsigned index,
                                 struct ir_map *is_taken) {
  LLVMValueRef first = LLVMGetOperand(copies.items[0], index);
  bool is_fixed = LLVMIsAConstant(first);
  IR_EACH (call, copies)
    is_fixed = is_fixed && LLVMGetOperand(call, index) == first;
  if (is_fixed)
    return first;
  LLVMValueRef variable = take_variable(meeting, LLVMTypeOf(first), is_taken);
  IR_EACH (call, copies) {
    LLVMBuilderRef builder = ir_builder_before(call);
    LLVMBuildStore(builder, LLVMGetOperand(call, index), variable);
    LLVMDisposeBuilder(builder);
  }
  return load(meeting, variable);
}

static void cut_before(struct meeting *meeting, LLVMValueRef instruction, size_t call) {
  LLVMBasicBlockRef before, after = ir_split_block(instruction, &before);
  begin(meeting, before);
  LLVMValueRef cut = LLVMBuildBr(meeting->builder, after);
  ir_list_add(&meeting->cuts, cut);
  ir_map_set(&meeting->call_at_cut, cut, call);
}

/* `result` is the variable that has what the call gives, or null. */
static void cut_at(struct meeting *meeting, LLVMValueRef call, LLVMValueRef result) {
  cut_before(meeting, call, meeting->call_blocks.count);
  if (result) {
    LLVMPositionBuilderBefore(meeting->builder, call);
    LLVMReplaceAllUsesWith(call, load(meeting, result));
  }
  LLVMInstructionEraseFromParent(call);
}

static void move_copies(struct meeting *meeting, struct ir_list copies) {
  LLVMBasicBlockRef block = add_block(meeting, "call");
  ir_list_add(&meeting->call_blocks, LLVMBasicBlockAsValue(block));
  begin(meeting, block);
  struct ir_map is_taken = {0};
  LLVMValueRef call = LLVMInstructionClone(copies.items[0]), result = NULL;
  for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(call); i++)
    LLVMSetOperand(call, i, pass_operand(meeting, copies, i, &is_taken));
  LLVMInsertIntoBuilder(meeting->builder, call);
  if (LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind) {
    result = take_variable(meeting, LLVMTypeOf(call), &is_taken);
    LLVMBuildStore(meeting->builder, call, result);
  }
  ir_map_free(&is_taken);
  LLVMBuildBr(meeting->builder, meeting->served);
  IR_EACH (copy, copies)
    cut_at(meeting, copy, result);
}

/* Takes the early calls, or the others, off the list. */
static void move_calls(struct meeting *meeting, struct ir_list calls, bool early) {
  for (size_t first = 0; first < calls.count; first++) {
    LLVMValueRef model = calls.items[first];
    if (!model || barrier_is_early(model) != early)
      continue;
    struct ir_list copies = {0};
    ir_list_add(&copies, model);
    calls.items[first] = NULL;
    for (size_t i = first + 1; i < calls.count; i++)
      if (calls.items[i] && are_copies(model, calls.items[i])) {
        ir_list_add(&copies, calls.items[i]);
        calls.items[i] = NULL;
      }
    move_copies(meeting, copies);
    ir_list_free(&copies);
  }
}

/* Builds the tests for the segments, from `test` on, and gives the empty block after the last.
 * `ends` gets the block that follows each segment. They are in the code's order, so that lanes
 * which part at an `if` join again in the same iteration. */
static LLVMBasicBlockRef build_tests(const struct meeting *meeting, LLVMBasicBlockRef test,
                                     LLVMBasicBlockRef *ends) {
  ends[0] = test;
  struct ir_list blocks = ir_blocks_in_postorder(meeting->function);
  for (size_t i = blocks.count; i--;) {
    LLVMBasicBlockRef block = LLVMValueAsBasicBlock(blocks.items[i]);
    size_t segment = segments_number_of(&meeting->segments, block);
    if (block != meeting->segments.items[segment].entrance)
      continue;
    begin_pinned(meeting, test);
    test = ends[segment] = add_block(meeting, "test");
    LLVMBuildCondBr(meeting->builder,
                    LLVMBuildICmp(meeting->builder, LLVMIntEQ, load(meeting, meeting->state),
                                  number(meeting, segment), ""),
                    block, test);
  }
  ir_list_free(&blocks);
  return test;
}

static void divert_arrivals(const struct meeting *meeting, const LLVMBasicBlockRef *ends) {
  const struct segments *segments = &meeting->segments;
  for (size_t i = 1; i < segments->count; i++) {
    size_t call = i <= meeting->cuts.count
                      ? ir_map_get(&meeting->call_at_cut, meeting->cuts.items[i - 1])
                      : NO_CALL;
    IR_EACH (arrival, segments->items[i].arrivals) {
      LLVMPositionBuilderBefore(meeting->builder, arrival);
      LLVMBuildStore(meeting->builder, number(meeting, call * segments->count + i), meeting->state);
      LLVMSetSuccessor(arrival, 0,
                       ends[segments_number_of(segments, LLVMGetInstructionParent(arrival))]);
    }
  }
}

/* Calls that are not early need no order among themselves, since all lanes come to the same one. */
static LLVMValueRef build_has_turn(const struct meeting *meeting, LLVMValueRef state) {
  LLVMBuilderRef builder = meeting->builder;
  LLVMContextRef context = LLVMGetTypeContext(meeting->integer);
  LLVMValueRef has_turn = LLVMConstAllOnes(LLVMInt1TypeInContext(context));
  for (size_t call = NO_CALL; call <= meeting->early_calls; call++) {
    LLVMValueRef is_below = LLVMBuildICmp(
        builder, LLVMIntULT, state, number(meeting, (call + 1) * meeting->segments.count), "");
    LLVMValueRef lanes = ir_build_call(builder, "llvm.amdgcn.ballot.i64",
                                       LLVMInt64TypeInContext(context), &is_below, 1);
    LLVMValueRef is_next = LLVMBuildOr(builder, is_below, LLVMBuildIsNull(builder, lanes, ""), "");
    has_turn = LLVMBuildAnd(builder, has_turn, is_next, "");
  }
  return has_turn;
}

static void build_calls(const struct meeting *meeting, LLVMBasicBlockRef meet) {
  LLVMBuilderRef builder = meeting->builder;
  LLVMBasicBlockRef serve = add_block(meeting, "serve");
  size_t segments = meeting->segments.count;
  begin_pinned(meeting, meet);
  LLVMValueRef state = load(meeting, meeting->state);
  LLVMBuildCondBr(builder, build_has_turn(meeting, state), serve, meeting->served);

  begin(meeting, serve);
  LLVMBuildStore(builder, LLVMBuildURem(builder, state, number(meeting, segments), ""),
                 meeting->state);
  LLVMValueRef choice = LLVMBuildSwitch(
      builder, LLVMBuildUDiv(builder, state, number(meeting, segments), ""), meeting->served, 0);
  for (size_t i = 0; i < meeting->call_blocks.count; i++)
    LLVMAddCase(choice, number(meeting, i + 1),
                LLVMValueAsBasicBlock(meeting->call_blocks.items[i]));
}

static void build_loop(struct meeting *meeting, LLVMValueRef back_edge) {
  meeting->state = ir_strip_casts(ir_add_local(meeting->function, meeting->integer, 0));
  LLVMBasicBlockRef *ends =
      (LLVMBasicBlockRef *)ir_allocate(meeting->segments.count, sizeof(LLVMBasicBlockRef));
  build_calls(meeting, build_tests(meeting, add_block(meeting, "test"), ends));
  divert_arrivals(meeting, ends);
  LLVMSetSuccessor(back_edge, 0, ends[0]);
  free((void *)ends);
}

/* What leads only to a return lies outside the loop, and would run once no lane polls any more. So
 * lanes meet before they return, at a call that does nothing. */
static void cut_at_polls(struct meeting *meeting, struct ir_list *calls) {
  struct ir_list polls = barrier_find_polls(meeting->function);
  IR_EACH (poll, polls)
    cut_before(meeting, poll, NO_CALL);
  IR_EACH_INSTRUCTION (at, meeting->function)
    if (polls.count && LLVMIsAReturnInst(at)) {
      LLVMPositionBuilderBefore(meeting->builder, at);
      ir_list_add(calls,
                  ir_build_call(meeting->builder, "llvm.donothing", LLVMTypeOf(at), NULL, 0));
    }
  ir_list_free(&polls);
}

void barrier_add_meeting(LLVMValueRef function) {
  ir_remove_attribute(function, "optnone"); /* or LLVM's passes would skip it */
  ir_run_llvm_passes_on(function, "unreachableblockelim");
  struct ir_list calls = {0};
  IR_EACH_INSTRUCTION (at, function)
    if (runtime_is_collective(ir_callee(at)))
      ir_list_add(&calls, at);
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
  struct meeting meeting = {.function = function,
                            .builder = LLVMCreateBuilderInContext(context),
                            .integer = LLVMInt32TypeInContext(context)};
  cut_at_polls(&meeting, &calls);
  meeting.served = add_block(&meeting, "served");
  begin_pinned(&meeting, meeting.served);
  LLVMValueRef back_edge = LLVMBuildBr(meeting.builder, meeting.served); /* until there is a loop */
  move_calls(&meeting, calls, true);
  meeting.early_calls = meeting.call_blocks.count;
  move_calls(&meeting, calls, false);
  meeting.segments = segments_cut(function, meeting.cuts);
  build_loop(&meeting, back_edge);

  segments_free(&meeting.segments);
  ir_map_free(&meeting.call_at_cut);
  ir_list_free(&meeting.cuts);
  ir_list_free(&meeting.arguments);
  ir_list_free(&meeting.call_blocks);
  LLVMDisposeBuilder(meeting.builder);
  ir_list_free(&calls);
}
